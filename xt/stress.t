# The promises at full size, with real processes.
use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use Test::More;
use TestCrowd   qw(flawless run_crowd);
use TestFaults  qw(check_account run_faults);
use TestKit     qw(drain eventually name reap run_perl side_by_side spawn warnings_of);
use Time::HiRes qw(sleep);

my @servers = map { TestServer->new(qw(-m 512)) } 1 .. 3;
my @all     = map { $_->address } @servers;
srand 3;

# These spend most of their time waiting, so they run beside the other tests.
my %strikes_of = ( 'a stopped server' => 20, 'a cut' => 150, 'a late request' => 20 );
my @shapes     = (
    [ receivers => 4 ],
    [ receivers => 4, batch => 100 ],
    [ receivers => 4, batch => 100, packed => 1 ],
    [ receivers => 1 ],
    [ receivers => 1, pause => 0.008 ],
);
my @faulty;
for my $fault ( sort keys %strikes_of ) {
    for my $shape (@shapes) {
        my %run = ( fault => $fault, strikes => $strikes_of{$fault}, timeout => 1, @{$shape} );
        $run{latency} = 0.1 if $fault eq 'a late request';
        push @faulty, "$fault, $run{strikes} times: @{$shape}", sub { run_faults(%run) };
    }
}
my $faults = spawn sub { [ side_by_side( scalar @faulty, @faulty ) ] };

for my $crowd (
    [ senders => 1, receivers => 4, servers => 1 ],
    [ senders => 8, receivers => 8, servers => 3 ],
    [ senders => 4, receivers => 4, servers => 1, packed => 1, batch => 300 ],
    [ senders => 4, receivers => 4, servers => 3, packed => 1, batch => 300 ],
    )
{
    my %crowd = @{$crowd};
    $crowd{servers} = [ @all[ 0 .. $crowd{servers} - 1 ] ];
    is_deeply run_crowd( %crowd, doze => 0.002, messages => 168_000 / $crowd{senders} ), flawless(),
        "168,000 messages: @{$crowd}";
}

my $stop_often = sub {
    my @processes = map { @{$_} } @_[ 0, 1 ];
    for ( 1 .. 4 ) {
        sleep rand 0.1;
        my @pids = map { $_->{pid} } grep { rand() < .4 } @processes;
        kill 'STOP', @pids;
        sleep 0.3 + rand 2;
        kill 'CONT', @pids;
    }
};
is_deeply run_crowd(
    servers   => \@all,
    senders   => 6,
    receivers => 4,
    messages  => 4000,
    doze      => 0.002,
    meddle    => $stop_often
    ),
    flawless(), 'stopped for seconds, again and again';

subtest 'killed senders' => sub {
    my $mq = MemQueue->new( name(), \@all );
    for my $sender ( 1 .. 100 ) {
        my $child = spawn sub { $mq->send("$sender:$_") for 1 .. 1e9 };
        sleep 0.002 + rand 0.005;
        reap $child, 'KILL';
    }
    my ( %count_of, $got );
    warnings_of sub { $got = drain($mq) };
    is scalar( grep { /(\d+):(\d+)/x && $2 != ++$count_of{$1} } @{$got} ), 0,
        'each is delivered up to its death';
    my $skipped = $mq->stats->{skipped};
    ok $skipped > 0 && $skipped <= 100, "and leaves at most one hole: $skipped in all";
};

subtest 'a million messages in one call' => sub {
    my $mq = MemQueue->new( name(), $all[0] );
    is $mq->send_many( 1 .. 1e6 ), 1e6, 'sent';
    ok eq_array( [ $mq->recv_many(1e6) ], [ 1 .. 1e6 ] ), 'received';
};

for ( [0], [150], [ 150, packed => 1 ] ) {
    my ( $kills, @options ) = @{$_};
    subtest "20,000 jobs and $kills kills @options" => sub {
        my $mq      = MemQueue->new( name(), $all[0], { max_attempts => 100, @options } );
        my $log     = File::Temp->new;
        my $recruit = sub {
            spawn sub {
                open my $append, '>>', "$log" or die "log: $!\n";    ## no critic (RequireBriefOpen)
                $mq->work( sub { syswrite $append, $_[0]->body . "\n"; sleep 0.0005 }, ttl => 2 );
            }
        };
        $mq->send_many( 1 .. 20_000 );
        my @workers = map { $recruit->() } 1 .. 4;
        for ( 1 .. $kills ) {
            sleep rand 0.03;
            reap splice( @workers, rand @workers, 1, $recruit->() ), 'KILL';
        }
        ok eventually( sub { !$mq->length && !$mq->stats->{reserved} }, 60 ), 'the queue runs dry';
        reap $_, 'KILL' for @workers;
        my @runs = readline $log;
        my %done = map { $_ => 1 } @runs;
        is scalar keys %done, 20_000, 'every job is done';
        cmp_ok @runs - 20_000, '<=', $kills,
            'at most one per kill runs again: ' . ( @runs - 20_000 );
    };
}

local $ENV{MEMQUEUE_SERVERS} = $all[0];
like(
    ( run_perl( q{}, qw(examples/two-daemons.pl --updates 100000) ) )[1],
    qr/(?:100000[ ]successes.*\n.*){2}total[ ]200000[ ]/x,
    'two daemons lose no update'
);
like(
    ( run_perl( q{}, qw(examples/two-daemons.pl --no-lock --updates 10000) ) )[1],
    qr/:[ ][1-9]\d*[ ]lost/x,
    'as they do without the lock'
);

check_account( @{$_} ) for @{ reap $faults };

done_testing;
