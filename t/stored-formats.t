# What a release has left on a server, written out as docs/protocol.md gives it. Every later
# release must read these.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip);

my $server = memcached_or_skip();
my $BASE   = '17000000000000';
my %stored = (
    MEMQUEUE_q_head                    => "${BASE}12",
    MEMQUEUE_q_tail                    => "${BASE}08",
    "MEMQUEUE_q${BASE}02"              => 'abandoned',
    "MQ:attempts:MEMQUEUE_q:${BASE}02" => '2',
    "MEMQUEUE_q${BASE}05"              => 'leased',
    "MQ:job:MEMQUEUE_q:${BASE}05"      => "77 4242 ${BASE}00 far",
    'MQ:sweep:MEMQUEUE_q'              => "1 ${BASE}08 ${BASE}08 ${BASE}00 ${BASE}02 3 ",
    "MQ:void:MEMQUEUE_q:${BASE}10"     => "${BASE}09 ${BASE}11   ",
    "MEMQUEUE_q${BASE}12"              => 'waiting',
    'MQ:skipped:MEMQUEUE_q'            => '7   ',
    MQFAILED_q_head                    => '1',
    MQFAILED_q_tail                    => '0',
    MQFAILED_q1                        => 'failed',
    'MQ:lock:l'                        => "78 4243 ${BASE}00 far",
    'MQ:fence:f'                       => '9000000000000000',
);
$server->put( $_, $stored{$_} ) for keys %stored;

my $mq = MemQueue->new( 'q', $server->address );
is_deeply $mq->stats, { length => 4, skipped => 7, reserved => 2, failed => 1, delayed => 0 },
    'counters';
is_deeply [ map { [ $_->body, $_->attempts ] } $mq->reserve, $mq->reserve ],
    [ [ 'abandoned', 3 ], [ 'waiting', 1 ] ], 'jobs';
is $mq->stats->{skipped}, 7, 'a void mark';
is_deeply drain( $mq->failed_queue ), ['failed'], 'the failed queue';
is_deeply(
    MemQueue::Lock->new( 'l', $server->address )->owner,
    { host => 'far', pid => 4243, since => 1_700_000_000 },
    'a lock'
);
is $mq->lock('f')->fence, '9000000000000001', 'a fence';

$server->put( 'MQ:sweep:MEMQUEUE_later', '3 0 0 ' );
like death_of( sub { MemQueue->new( 'later', $server->address )->reserve } ), qr/unknown[ ]format/x,
    'a ledger from a later release is refused';

done_testing;
