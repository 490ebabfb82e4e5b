# A worker among forks, exits and threads.
use 5.014;
use strict;
use warnings;

use Config;
use lib 't/lib';
use POSIX       qw(SIGTERM);
use TestKit     qw(reap spawn);
use TestWork    qw(case check_cases outcome run_program);
use Time::HiRes qw(sleep);

my @suicide  = ( 'sh', '-c', 'kill -TERM $$; exit 1' );
my %children = (
    system => sub { system @suicide },
    pipe   => sub { open my $pipe, '-|', @suicide or die "open: $!\n"; close $pipe },
    exec   => sub { waitpid fork || exec(@suicide), 0 },
    'exec, after a mask is restored' => sub {
        POSIX::sigprocmask( POSIX::SIG_BLOCK, POSIX::SigSet->new, my $mask = POSIX::SigSet->new );
        waitpid fork
            || POSIX::sigprocmask( POSIX::SIG_SETMASK, $mask ) && exec( $^X, '-e', 'kill 15, $$' ),
            0;
    },
    fork => sub { waitpid fork || POSIX::_exit( kill 'TERM', $$ ), 0 },
);
for my $how ( sort keys %children ) {
    case "TERM ends a child from $how", [ SIGTERM, SIGTERM ], sub {
        my ($mq) = @_;
        my @statuses;
        $mq->work( sub { $children{$how}->(); push @statuses, $? }, max_idle => 0 );
        return @statuses;
    };
}

my %child_ends = (
    returns       => [ 'return',                             0,   q{} ],
    dies          => [ 'exec "/missing" or die "no exec\n"', 2,   "no exec\n" ],
    exits         => [ 'exit 5',                             5,   q{} ],
    'says "last"' => [ '$! = 0; last',                       255, 'last' ],
);
for my $how ( sort keys %child_ends ) {
    my ( $end, $status, $complaint ) = @{ $child_ends{$how} };
    case "a child that $how is no worker", [ "$status:1:1 end", 1 ], sub {
        my ( undef, $name ) = @_;
        my ( undef, $output, $errors ) = run_program( $name, <<'PERL' =~ s/END/$end/rx );
            my $perform = sub {
                fork or do { END };
                wait;
                print join ':', $? >> 8, @{ $mq->stats }{qw(length reserved)};
            };
            eval { $mq->work( $perform, max_jobs => 1 ) } for 1;
            print ' end';
PERL
        return ( $output, $complaint ? index( $errors, $complaint ) >= 0 : $errors eq q{} );
    };
}

case 'a child can start work of its own', [ 'done', 1 ], sub {
    my ($mq) = @_;
    my $runs;
    my $perform = sub {
        $runs = reap spawn sub {
            $mq->work( sub { kill 'TERM', $$ } );
        }
    };
    return ( outcome( $mq, $perform ), $runs );
};

# The program's end

case 'exit fails the attempt, and keeps its status',
    [ 3, 1, 0, 'the worker exited during the job' ], sub {
    my ( $mq, $name ) = @_;
    my ( $status, undef, $errors ) =
        run_program( $name, '$mq->work( sub { exit 3 if $_[0]->body == 2 } )' );
    return (
        $status,                scalar( $errors =~ /given[ ]up/x ),
        $mq->stats->{reserved}, map { $_->{error} } $mq->failures(2)
    );
    };

case 'it runs under -T', [ 0, '12', q{} ], sub {
    my ( undef, $name ) = @_;
    return run_program( $name, '$mq->work( sub { print $_[0]->body }, max_idle => 0 )', '-T' );
};

if ( $Config{useithreads} ) {
    case 'a thread can be a worker, with a timeout', [ 0, '2', 'timed out' ], sub {
        my ( $mq,     $name )   = @_;
        my ( $status, $output ) = run_program( $name, <<'PERL', '-Mthreads' );
            my $perform = sub { sleep 60 if $_[0]->body == 1 };
            print threads->create( sub { $mq->work( $perform, timeout => 0.5, max_idle => 0 ) } )->join;
PERL
        return ( $status, $output, map { $_->{error} =~ /timed[ ]out/gx } $mq->failures(2) );
    };
    case 'a job can start a thread, whose children get signals', [ 0, SIGTERM x 2, q{}, 0 ], sub {
        my ( $mq, $name ) = @_;
        my @result = run_program( $name, <<'PERL', '-Mthreads' );
            my $helper = sub { system 'sh', '-c', 'kill -TERM $$; exit 1' };
            $mq->work( sub { print threads->create($helper)->join }, max_idle => 0 );
PERL
        return ( @result, $mq->stats->{failed} );
    };
    case 'TERM ends the work though an older thread takes it', [ 0, '1', q{} ], sub {
        my ( undef, $name ) = @_;
        return run_program( $name, <<'PERL', '-Mthreads' );
            pipe my $reader, my $writer;
            my $older = threads->create( sub { sysread $reader, my $byte, 1 } );
            print $mq->work( sub { kill 'TERM', $$; sleep 1 }, max_idle => 0 );
            syswrite $writer, 'x';
            $older->join;
PERL
    };
}

check_cases();
