# No call waits for the server more often than the protocol needs.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(eventually memcached_or_skip name);
use TestProxy;
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();
my $proxy  = TestProxy->new($server);
my $CALLS  = 1000;

sub costs {
    my ( $most, $what, $code, $calls ) = @_;
    $calls //= $CALLS;
    my $mean = $proxy->round_trips( sub { $code->() for 1 .. $calls } ) / $calls;
    return ok $mean >= 1 && $mean <= $most, "$what: $mean round trips, at most $most";
}

my $name = name();
my $mq   = MemQueue->new( $name, $proxy->address );
costs 1,   'empty recv',         sub { $mq->recv };
costs 1,   'length',             sub { $mq->length };
costs 1,   'stats without jobs', sub { $mq->stats };
costs 2.1, 'new and one send',   sub { MemQueue->new( $name, $proxy->address )->send('x') }, 100;
$mq->clear;

for my $size ( 64, 1100, 100_000 ) {
    my $calls = $size > 10_000 ? 300 : $CALLS;
    costs $size > 10_000 ? 2.04 : 2.01, "send of $size bytes", sub { $mq->send( 'x' x $size ) },
        $calls;
    costs 1.1, "recv of $size bytes", sub { $mq->recv }, $calls;
    is $mq->length, 0, 'all were received';
}

$mq->send_many( ('x') x 10 );
$mq->clear;
costs 2.1, 'send_many of 10',  sub { $mq->send_many( ('x') x 10 ) }, 200;
costs 2.1, 'recv_many of 100', sub { $mq->recv_many(100) },          20;

$mq->send_many( ('x') x 100 );
costs 1.3, 'recv with work in between', sub { sleep 0.01; $mq->recv }, 100;

my $packed = MemQueue->new( name(), $proxy->address, { packed => 1 } );
costs 2.1, 'packed send_many of 1,000', sub { $packed->send_many( ('x') x 1000 ) }, 100;
costs 1.7, 'packed recv_many of 1,000', sub { $packed->recv_many(1000) },           80;
costs 2,   'recv from packs',           sub { $packed->recv },                      2000;

my $lock = MemQueue::Lock->new( name(), $proxy->address );
my $cell = $mq->cell( name() );
costs 2.01, 'acquire and release', sub { $lock->acquire; $lock->release };
costs 2.01, 'a scoped lock',       sub { my $held = $mq->lock('scoped') };
costs 3.01, 'update',              sub {
    $cell->update( sub { 1 + ( $_[0] // 0 ) } );
};

# A worker also polls and sweeps by the clock, so the best of many short runs counts.
my $direct = MemQueue->new( $name, $server->address );

sub a_job_costs_three {
    $direct->send_many( ('job') x 20 );
    my $round_trips = $proxy->round_trips( sub { $mq->reserve->done for 1 .. 20 } );
    return $round_trips >= 20 && $round_trips <= 3.3 * 20;
}
ok eventually( \&a_job_costs_three, 60 ), 'reserve and done: 3 round trips';
$direct->send_many( ('job') x 10_000 );
for my $number ( 1 .. 10_000 ) {
    my $job = $direct->reserve( ttl => 600 );
    $job->retry( after => 600 ) if $number % 2;
}
ok eventually( \&a_job_costs_three, 60 ), 'the same with 10,000 jobs open';

my $idle     = MemQueue->new( name(), $proxy->address );
my $requests = $proxy->round_trips( sub { $idle->recv_wait(1) } );
cmp_ok $requests, '<=', 100, 'requests in a second of waiting';

done_testing;
