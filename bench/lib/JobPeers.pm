package JobPeers;

# The contestants for jobs behind one face, which is a hash of subs:
#   send(@bodies), delay($seconds, @bodies)   add jobs
#   take()                                    finishes all jobs that are ready; returns their bodies
#   work()                                    the same through the peer's worker loop

use 5.014;
use strict;
use warnings;

use File::Temp ();
use IO::Socket::INET;
use MemQueue;
use Socket qw(IPPROTO_TCP TCP_NODELAY);

my $PIPELINE = 100;

# A peer that has batches uses them if `$batch` is above 1.
sub queue {
    my ( $peer, $name, $site, $batch ) = @_;
    return _minion() if $peer eq 'Minion';
    return _beanstalkd( $name, $site, 1 )         if $peer eq 'beanstalkd';
    return _beanstalkd( $name, $site, $PIPELINE ) if $peer eq 'beanstalkd, pipelined';
    my $queue = MemQueue->new( $name, $site->{memcached} );
    return $batch > 1 ? _in_batches( $queue, $batch ) : _singly($queue);
}

sub _singly {
    my ($queue) = @_;
    return {
        send  => sub { $queue->send($_) for @_ },
        delay => sub {
            my $seconds = shift;
            $queue->send( $_, delay => $seconds ) for @_;
        },
        take => sub {
            my @got;
            while ( my $job = $queue->reserve ) {
                push @got, $job->body if $job->done;
            }
            return @got;
        },
        work => sub {
            my @got;
            $queue->work( sub { push @got, $_[0]->body }, max_idle => 0 );
            return @got;
        },
    };
}

sub _in_batches {
    my ( $queue, $batch ) = @_;
    return {
        send => sub { $queue->send_many( splice @_, 0, $batch ) while @_ },
        take => sub {
            my @got;
            while ( my @jobs = $queue->reserve_many($batch) ) {
                push @got, map { $_->body } @jobs;
                $queue->done_many(@jobs) == @jobs or die "a job was not ours\n";
            }
            return @got;
        },
    };
}

# On a plain socket, which is faster than a client library. Each write has up to `$depth` commands.
sub _beanstalkd {
    my ( $name, $site, $depth ) = @_;
    my $socket = IO::Socket::INET->new( $site->{beanstalkd} ) or die "beanstalkd: $!\n";
    $socket->setsockopt( IPPROTO_TCP, TCP_NODELAY, 1 );
    my $ask = sub {
        my ( $expected, @commands ) = @_;
        print {$socket} join "\r\n", @commands, q{};
        index( readline $socket, $expected ) == 0 or die "beanstalkd: no $expected\n" for @commands;
    };
    $ask->( USING    => "use $name" );
    $ask->( WATCHING => "watch $name" );
    my $put = sub {
        my $delay = shift;
        $ask->( INSERTED => map { "put 0 $delay 60 " . length() . "\r\n$_" } splice @_, 0, $depth )
            while @_;
    };
    my $take = sub {
        my @got;
        while (1) {
            print {$socket} "reserve-with-timeout 0\r\n" x $depth;
            my @deletes;
            for ( 1 .. $depth ) {
                my ( undef, $id, $length ) = split q{ }, readline $socket;
                next if !$id;
                read $socket, my $body, $length + 2;
                push @got, substr $body, 0, $length;
                push @deletes, "delete $id";
            }
            return @got if !@deletes;
            $ask->( DELETED => @deletes );
        }
    };
    return { send => sub { $put->( 0, @_ ) }, delay => $put, take => $take, work => $take };
}

# In the foreground, which is its fastest form: its usual worker forks for each job.
sub _minion {
    require Minion;
    my $folder = File::Temp->newdir;
    my $minion = Minion->new( SQLite => "sqlite:$folder/minion.db" );
    my @got;
    $minion->add_task( keep => sub { push @got, $_[1] } );
    my $take = sub { $minion->perform_jobs_in_foreground; splice @got };
    return {
        folder => $folder,
        send   => sub { $minion->enqueue( keep => [$_] ) for @_ },
        take   => $take,
        work   => $take
    };
}

1;
