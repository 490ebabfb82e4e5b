# What signals do to a worker and its job.
use 5.014;
use strict;
use warnings;

use Fcntl      qw(LOCK_EX);
use File::Temp ();
use lib 't/lib';
use POSIX       qw(SIG_BLOCK SIGINT SIGTERM sigprocmask);
use TestKit     qw(eventually spawn);
use TestWork    qw(case check_cases outcome);
use Time::HiRes qw(sleep);

# Another process signals this one, with a pause before each signal, and then ends.
sub signal_me {
    my (@signals) = @_;
    my $target = $$;
    return spawn sub {
        for my $signal (@signals) { sleep 0.3; kill $signal, $target }
        sleep 0.3;
    };
}

sub is_blocked {
    my ($number) = @_;
    sigprocmask( SIG_BLOCK, POSIX::SigSet->new, my $mask = POSIX::SigSet->new );
    return $mask->ismember($number);
}

my %waits = (
    sleep   => sub { my $child = signal_me(@_); sleep(1) >= 1 && waitpid $child->{pid}, 0 },
    sysread => sub {
        pipe my $reader, my $writer or die "pipe: $!\n";
        my $child = signal_me(@_);
        close $writer or die "close: $!\n";
        return defined sysread $reader, my $byte, 1;
    },
    flock => sub {
        my $file = File::Temp->new;
        open my $held, '<', "$file" or die "open: $!\n";    ## no critic (RequireBriefOpen)
        flock $held, LOCK_EX or die "flock: $!\n";
        my $child = signal_me(@_);
        POSIX::close( fileno $held );
        return flock $file, LOCK_EX;
    },
    system => sub { system( 'sh', '-c', "sleep 0.2; kill -$_[0] $$; sleep 0.2" ) == 0 },
);
for my $what ( sort keys %waits ) {
    for my $signal (qw(TERM INT)) {
        case "$signal ends the work, and does not disturb $what", [ 1, 1, 1, 0 ], sub {
            my ($mq) = @_;
            my $undisturbed;
            my $runs =
                $mq->work( sub { $undisturbed = !!$waits{$what}->($signal) }, max_idle => 0 );
            return ( $runs, $undisturbed, @{ $mq->stats }{qw(length reserved)} );
        };
    }
}

case 'TERM ends an idle worker', [2], sub {
    my ($mq) = @_;
    my $child;
    return $mq->work( sub { $child = signal_me('TERM') if $_[0]->body == 2 } );
};

case q{the program's handler runs once, after the job, and stays}, [qw(job 0 work 0)], sub {
    my ($mq) = @_;
    my @events;
    local $SIG{TERM} = sub { push @events, $mq->stats->{reserved} };
    $mq->work( sub { kill 'TERM', $$; sleep 0.1; push @events, 'job' } );
    push @events, 'work';
    kill 'TERM', $$;
    return eventually( sub { @events == 4 } ) && @events;
};

case 'a signal that the program ignores or blocks is left so', [ 2, 'IGNORE', 1, 0 ], sub {
    my ($mq) = @_;
    local $SIG{TERM} = 'IGNORE';
    sigprocmask( SIG_BLOCK, POSIX::SigSet->new(SIGINT) );
    my $runs = $mq->work( sub { kill $_, $$ for qw(INT TERM) }, max_idle => 0 );
    return ( $runs, $SIG{TERM}, is_blocked(SIGINT), is_blocked(SIGTERM) );
};

case 'TERM is still held back after the job has had a handler of its own', [1], sub {
    my ($mq) = @_;
    my $perform = sub {
        {
            local $SIG{TERM} = sub { }
        }
        my $target = $$;
        my $child  = spawn sub { sleep 0.1; kill 'TERM', $target };
        system 'true' until waitpid $child->{pid}, POSIX::WNOHANG;
    };
    return $mq->work( $perform, max_idle => 0 );
};

case 'or has unblocked it', [ 1, 1 ], sub {
    my ($mq) = @_;
    my @blocked;
    my $perform = sub {
        push @blocked, is_blocked(SIGTERM);
        sigprocmask( POSIX::SIG_UNBLOCK, POSIX::SigSet->new(SIGTERM) );
    };
    $mq->work( $perform, max_idle => 0 );
    return @blocked;
};

case 'other signals reach the job', [qw(USR1 ALRM)], sub {
    my ($mq) = @_;
    local @SIG{qw(ALRM USR1)} = ( sub { die "$_[0]\n" } ) x 2;
    $mq->work( sub { $_[0]->body == 1 ? kill 'USR1', $$ : alarm 1; sleep 60 }, max_jobs => 2 );
    return map { $_->{error} } $mq->failures(2);
};

case 'a second signal ends a process that has no handler', [SIGTERM], sub {
    my ($mq) = @_;
    my $stuck = spawn sub {
        $mq->work( sub { sleep 60 } );
    };
    eventually sub { $mq->stats->{reserved} };
    eventually sub { kill 'TERM', $stuck->{pid}; sleep 0.1; waitpid $stuck->{pid}, POSIX::WNOHANG };
    return $?;
};

case 'and else fails the job', [ 'stopped by a second signal', 'INT', 'TERM' ], sub {
    my ($mq) = @_;
    my ( @handled, $child );
    local @SIG{qw(INT TERM)} = ( sub { push @handled, $_[0] } ) x 2;
    return ( outcome( $mq, sub { $child = signal_me(qw(TERM INT)); sleep 60 } ), sort @handled );
};

case 'a handler that dies between jobs ends the work, and leaves signals as they were',
    [ "ring\n", 0, 0 ], sub {
    my ($mq) = @_;
    local $SIG{ALRM} = sub { die "ring\n" };
    my $death = eval {
        $mq->work( sub { alarm 1 if $_[0]->body == 2 } );
    } // $@;
    return ( $death, $mq->stats->{reserved}, is_blocked(SIGTERM) );
    };

check_cases();
