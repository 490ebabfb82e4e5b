package QueueWork;

# Workloads of messages. A workload is a sub that takes a peer's name and the site, checks what comes
# back, and returns the seconds for one message or operation, and the share that was lost.

use 5.014;
use strict;
use warnings;

use Exporter    qw(import);
use File::Temp  ();
use List::Util  qw(min sum);
use Peers       qw(bare check);
use TestKit     qw(name now reap seconds_for spawn);
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(batches by_turns crowd new_and_send pausing receiving references singly);

# Times `$pass` on a queue that has been used before. `$pass` gets the queue and the messages, keeps
# none, and returns how many came back right.
sub _timed {
    my ( $pass, $messages, %options ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my $queue = Peers::queue( $peer, name(), $site, %options );
        $pass->( $queue, [ $messages->[0] ] );
        my $correct;
        my $seconds = seconds_for sub { $correct = $pass->( $queue, $messages ) };
        die "$peer returned other messages\n" if $correct != @{$messages};
        return $seconds / @{$messages};
    };
}

sub _one_by_one {
    my ( $queue, $messages ) = @_;
    $queue->send($_) for @{$messages};
    return scalar grep { $queue->recv eq $_ } @{$messages};
}

sub singly {
    my ( $messages, %options ) = @_;
    my $timed = _timed( \&_one_by_one, $messages, %options );
    return sub {
        my ( $peer, $site ) = @_;
        return $timed->( $peer, $site ) if $peer ne 'bare';
        return bare( $site, 'queue', scalar @{$messages}, length $messages->[0], 1 );
    };
}

sub by_turns {
    my ($all) = @_;
    my $pass = sub {
        my ( $queue, $messages ) = @_;
        return scalar grep { $queue->send($_) && $queue->recv eq $_ } @{$messages};
    };
    return _timed( $pass, $all );
}

sub references {
    my ($count) = @_;
    my $pass = sub {
        my ( $queue, $messages ) = @_;
        $queue->send($_) for @{$messages};
        return scalar grep { $queue->recv->{text} eq $_->{text} } @{$messages};
    };
    return _timed( $pass, [ map { { text => "m$_", list => [ 1 .. 10 ] } } 1 .. $count ] );
}

sub batches {
    my ( $size, $all, %options ) = @_;
    my $pass = sub {
        my ( $queue, $messages ) = @_;
        my @starts = map { $_ * $size } 0 .. $#{$messages} / $size;
        my ( $next, $correct ) = ( 0, 0 );
        $queue->send_many( @{$messages}[ $_ .. min( $_ + $size - 1, $#{$messages} ) ] ) for @starts;
        $correct += grep { $_ eq $messages->[ $next++ ] } $queue->recv_many($size) for @starts;
        return $correct;
    };
    my %workload_of = (
        bare => sub { bare( $_[1], 'queue', scalar @{$all}, length $all->[0], $size ) },

        # It has no batches, and takes as long for each message on fewer of them.
        original => singly( [ @{$all}[ 0 .. min( 999, $#{$all} ) ] ] ),
    );
    my $timed = _timed( $pass, $all, %options );
    return sub { ( $workload_of{ $_[0] } // $timed )->(@_) };
}

# A receiver's queue, which another object has filled.
sub _backlog {
    my ( $peer, $site, $messages ) = @_;
    my $name   = name();
    my $sender = Peers::queue( $peer, $name, $site );
    $sender->send($_) for @{$messages};
    return Peers::queue( $peer, $name, $site );
}

sub receiving {
    my ($messages) = @_;
    return sub {
        my ( $peer,  $site ) = @_;
        my ( $queue, @got )  = _backlog( $peer, $site, $messages );
        my $seconds = seconds_for sub { push @got, $queue->recv for @{$messages} };
        check( $peer, \@got, $messages );
        return $seconds / @{$messages};
    };
}

# Only the time inside `recv` counts.
sub pausing {
    my ( $messages, $pause ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my ( $queue, @got, @seconds ) = _backlog( $peer, $site, $messages );
        for ( @{$messages} ) {
            sleep $pause;
            push @seconds, seconds_for sub { push @got, $queue->recv };
        }
        check( $peer, \@got, $messages );
        return sum(@seconds) / @seconds;
    };
}

sub new_and_send {
    my ($count) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my $name = name();
        Peers::queue( $peer, $name, $site )->send(0);
        my $seconds =
            seconds_for sub { Peers::queue( $peer, $name, $site )->send($_) for 1 .. $count };
        my $queue = Peers::queue( $peer, $name, $site );
        check( $peer, [ map { $queue->recv } 0 .. $count ], [ 0 .. $count ] );
        return $seconds / $count;
    };
}

# With `$backlog`, the receivers start when the senders are done.
sub crowd {
    my ( $senders, $receivers, $total, $backlog ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my ( $name, $dir, $start ) = ( name(), File::Temp->newdir, now() );
        my $send = sub {
            my $queue = Peers::queue( $peer, $name, $site );
            $queue->send( "$$:$_:" . 'x' x 50 ) for 1 .. $total / $senders;
        };
        my $receive = sub {
            my ( $queue, @got ) = Peers::queue( $peer, $name, $site );
            for ( my $all_sent ; ; ) {    ## no critic (ProhibitCStyleForLoops)
                my $message = $queue->recv // next;
                if    ( $message ne 'empty' ) { push @got, $message }
                elsif ($all_sent)             { return \@got }
                else                          { $all_sent = -d "$dir/sent" }
            }
        };
        my @sending   = map { spawn $send } 1 .. $senders;
        my @receiving = map { spawn $receive } $backlog ? () : 1 .. $receivers;
        reap $_ for @sending;
        mkdir "$dir/sent" or die "mkdir: $!\n";
        @receiving = map { spawn $receive } 1 .. $receivers if $backlog;
        my @got     = map { @{ reap $_ } } @receiving;
        my $seconds = now() - $start;

        my %distinct = map { $_ => 1 } grep { /\A\d+:\d+:x{50}\z/x } @got;
        die "$peer doubled or garbled a message\n" if keys %distinct != @got;
        return ( $seconds / $total, 1 - @got / $total );
    };
}

1;
