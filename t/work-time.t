# How long a job may run: its lease, and the timeout.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use POSIX       ();
use TestKit     qw(eventually reap seconds_for spawn);
use TestWork    qw(case check_cases outcome queue);
use Time::HiRes qw(sleep);

# Longer than a lease with a ttl of up to a second lasts by itself.
my $LONG = 4.5;

# The lease

my %long_calls = (
    'a system call' => sub { sleep $LONG },
    'a child'       => sub { system 'sleep', int $LONG + 1 },
);
for my $what ( sort keys %long_calls ) {
    case "a job that outlasts its ttl in $what runs once, and keeps its alarm", [ 'done', 0, 1 ],
        sub {
        my ($mq) = @_;
        $mq->recv;
        my $rival;
        alarm 100;
        my $perform = sub {
            $rival = spawn sub {
                $mq->work( sub { }, max_idle => $LONG );
            };
            $long_calls{$what}->();
        };
        return ( outcome( $mq, $perform, ttl => 0.5 ), reap($rival), alarm(0) > 50 );
        };
}

for my $signal (qw(KILL STOP)) {
    case "the job of a worker that gets $signal goes to another", ['1 2'], sub {
        my ( undef, $name ) = @_;
        my $mq     = queue($name);
        my $victim = spawn sub {
            $mq->work( sub { kill $signal, $$ }, ttl => 0.5 );
        };
        waitpid $victim->{pid}, POSIX::WUNTRACED;
        my %attempts;
        $mq->work(
            sub { $attempts{ $_[0]->body } = $_[0]->attempts },
            max_jobs => 2,
            max_idle => 20
        );
        reap( $victim, 'KILL' ) if $signal eq 'STOP';
        return "@attempts{ 2, 1 }";
    };
}

# Timeouts

my %hangs = (
    sleep   => sub { sleep 60 },
    sysread =>
        sub { pipe my $reader, my $writer or die "pipe: $!\n"; sysread $reader, my $byte, 1 },
    'a loop' => sub { 1 while 1 },
    'a lock' => sub {
        my @locks = map { $_[0]->queue->lock("twice$$") } 1, 2;
    },
    'its own eval' => sub {
        eval { sleep 60; 1 } or return 'caught';
    },
    'repeated evals' => sub {
        eval { sleep 60; 1 } or sleep 60;
    },
);
for my $what ( sort keys %hangs ) {
    case "timeout ends $what", [ 'timed out after 0.2 s', 1 ], sub {
        my ($mq) = @_;
        my $outcome;
        my $seconds = seconds_for sub { $outcome = outcome( $mq, $hangs{$what}, timeout => 0.2 ) };
        return ( $outcome, $seconds >= 0.2 && $seconds < 20 );
    };
}

# An interrupted `system` leaves QUIT ignored and CHLD blocked, unless that is undone.
case 'a timeout in system leaves signals working', [ 'timed out after 0.2 s', 'CHLD', 'QUIT' ],
    sub {
    my ($mq) = @_;
    my %handled;
    local @SIG{qw(CHLD QUIT)} = ( sub { $handled{ $_[0] } = 1 } ) x 2;
    my $outcome = outcome( $mq, sub { system 'sleep', 3 }, timeout => 0.2 );
    kill $_, $$ for qw(CHLD QUIT);
    eventually sub { keys %handled == 2 };
    return ( $outcome, sort keys %handled );
    };

case q{a timeout cancels the job's own alarm}, [ 'timed out after 0.2 s', 0 ], sub {
    my ($mq) = @_;
    return ( outcome( $mq, sub { alarm 100; sleep 60 }, timeout => 0.2 ), alarm 0 );
};

case 'it also ends a work inside the job', [ 'timed out after 1 s', 2 ], sub {
    my ( $mq, $name ) = @_;
    my $inner = queue("inner$name");
    $inner->send_many( 1 .. 3 );
    my $perform = sub {
        $inner->work( sub { sleep 60 } );
    };
    return ( outcome( $mq, $perform, timeout => 1 ), $inner->length );
};

case 'each job has its own time, and waiting for one uses none', [ 2, 0 ], sub {
    my ($mq) = @_;
    return ( $mq->work( sub { sleep 1.2 }, timeout => 2, max_idle => 2.2 ), $mq->stats->{failed} );
};

case 'a job that cannot be interrupted loses its lease', [2], sub {
    my ( undef, $name ) = @_;
    my $mq = queue($name);
    $mq->recv;
    my $catch_all = sub {
        eval { sleep 60; 1 } or next for 1 .. 60;
    };
    my $stuck = spawn sub { $mq->work( $catch_all, timeout => 0.1, ttl => 0.5 ) };
    eventually sub { $mq->stats->{reserved} };
    my $job = $mq->reserve( wait => 20 );
    reap( $stuck, 'KILL' );
    return $job->attempts;
};

check_cases();
