package JobWork;

# Workloads of jobs. QueueWork says what a workload is.

use 5.014;
use strict;
use warnings;

use Exporter qw(import);
use JobPeers;
use Peers       qw(check);
use TestKit     qw(name reap seconds_for spawn);
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(backlog_of_jobs calling delayed jobs);

my $FOR_MINION = 200;    # jobs, since it is slow; a short backlog is in its favour
my $DELAY      = 1;      # the shortest that beanstalkd has
my $SURELY_DUE = 2.5;    # seconds after which such a delay is over, by a coarse clock too
my $HOUR       = 3600;

# A queue that has been used before, and the bodies for this peer.
sub _prepare {
    my ( $peer, $site, $batch, $bodies ) = @_;
    my $queue = JobPeers::queue( $peer, name(), $site, $batch );
    $queue->{send}->('first');
    check( $peer, [ $queue->{take}->() ], ['first'] );
    return ( $queue, $peer eq 'Minion' ? [ @{$bodies}[ 0 .. $FOR_MINION - 1 ] ] : $bodies );
}

sub jobs {
    my ( $batch, $all ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my ( $queue, $bodies, @got ) = _prepare( $peer, $site, $batch, $all );
        my $seconds = seconds_for sub { $queue->{send}->( @{$bodies} ); @got = $queue->{take}->() };
        check( $peer, \@got, $bodies );
        return $seconds / @{$bodies};
    };
}

# The sending does not count.
sub backlog_of_jobs {
    my ($all) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my ( $queue, $bodies, @got ) = _prepare( $peer, $site, 1, $all );
        $queue->{send}->( @{$bodies} );
        my $seconds = seconds_for sub { @got = $queue->{work}->() };
        check( $peer, \@got, $bodies );
        return $seconds / @{$bodies};
    };
}

# Sends jobs with a delay, and finishes them once they are due; the wait does not count. Meanwhile
# `$waiting` others are due at various times in the hour after this one.
sub delayed {
    my ( $waiting, $bodies ) = @_;
    my %queue_of;
    my $fill = sub {
        my ($queue) = _prepare( @_, 1, $bodies );
        $queue->{delay}->( $HOUR + int rand $HOUR, $_ ) for 1 .. $waiting;
        return $queue;
    };
    return sub {
        my ( $peer,  $site ) = @_;
        my ( $queue, @got )  = $queue_of{$peer} //= $fill->( $peer, $site );
        my $seconds = seconds_for sub { $queue->{delay}->( $DELAY, @{$bodies} ) };
        sleep $SURELY_DUE;
        $seconds += seconds_for sub { @got = $queue->{take}->() };
        check( $peer, [ sort @got ], [ sort @{$bodies} ] );
        return $seconds / @{$bodies};
    };
}

sub calling {
    my ($count) = @_;
    return sub {
        my ( $peer,  $site ) = @_;
        my ( $queue, @got )  = MemQueue->new( name(), $site->{memcached} );
        my $worker = spawn sub {
            $queue->work( sub { -$_[0]->body }, max_jobs => $count + 1 );
        };
        $queue->call( 0, wait => 10 );
        my $seconds = seconds_for sub { push @got, $queue->call( $_, wait => 10 ) for 1 .. $count };
        reap $worker;
        check( $peer, \@got, [ map { -$_ } 1 .. $count ] );
        return $seconds / $count;
    };
}

1;
