# send_many, recv_many, peek, clear and stats.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name take_ticket warnings_of);
use TestProxy;

my $server = memcached_or_skip(qw(-m 256));
sub fresh { return MemQueue->new( name(), $server->address, @_ ) }

subtest 'batches' => sub {
    my $mq = fresh();
    is $mq->send_many,              0,    'nothing';
    is $mq->send_many( 1 .. 5000 ), 5000, 'their number';
    is_deeply [ $mq->unsent ],       [],         'none is unsent';
    is_deeply [ $mq->recv_many(0) ], [],         'at most 0';
    is_deeply [ $mq->recv_many(3) ], [ 1 .. 3 ], 'at most 3';
    is $mq->recv, 4, 'single calls mix in';
    is_deeply [ $mq->recv_many(1e9) ], [ 5 .. 5000 ], 'the rest';
    is_deeply [ $mq->recv_many(10) ],  [],            'the empty list';
};

subtest 'any mix of sizes, kinds and calls keeps its order' => sub {
    srand 11;
    my $mq = fresh( { compress_threshold => 500_000 } );
    my ( @sent, @got );
    for ( 1 .. 60 ) {
        my @batch = map { @sent + $_ . 'x' x 10**( rand() < .03 ? rand 6 : rand 3 ) } 0 .. rand 300;
        $_ = rand() < .1 ? [$_] : $_ for @batch;
        rand() < .8 ? $mq->send_many(@batch) : map { $mq->send($_) } @batch;
        push @sent, @batch;
        push @got,  $mq->recv_many( int rand 300 );
    }
    ok eq_array( [ @got, @{ drain($mq) } ], \@sent ), @sent . ' messages';

    $mq   = fresh();
    @sent = ( ('tiny') x 300, map { $_ . 'x' x 900_000 } 1 .. 30 );
    $mq->send_many(@sent);
    ok eq_array( [ $mq->peek(1000) ], \@sent ), 'large messages after tiny ones, peeked';
    ok eq_array( drain($mq),          \@sent ), 'and received';
};

subtest 'a batch that dies' => sub {
    my $mq = fresh();
    for my $bad ( undef, \&fresh ) {
        isnt death_of( sub { $mq->send_many( 1, $bad, 3 ) } ), 'it did not die', 'on a bad message';
        like $mq->error, qr/cannot[ ]be[ ]encoded/x, 'sets error';
        is_deeply [ $mq->length, $mq->unsent ], [ 0, 1, $bad, 3 ], 'has sent nothing';
    }
    my @batch = ( 1 .. 400, 'x' x 2e6, 401 .. 800 );
    like death_of( sub { $mq->send_many(@batch) } ), qr/too[ ]large/x, 'on a large one';
    is $mq->length, 400, 'has sent those before it';
    ok eq_array( [ $mq->unsent ], [ @batch[ 400 .. $#batch ] ] ), 'and no others';
    $mq->send_many( grep { length() < 10 } $mq->unsent );
    is_deeply [ drain($mq), $mq->unsent ], [ [ 1 .. 800 ] ], 'the rest can follow';
};

subtest 'a server with a low size limit' => sub {
    my $small = TestServer->new(qw(-I 512k));
    my $mq    = MemQueue->new( name(), $small->address );
    ok !$mq->send( 'x' x 600_000 ), 'refuses a single message';
    like death_of( sub { $mq->send_many( 1, 'y' x 530_000, 2 ) } ), qr/too[ ]large/x, 'and a batch';
    $mq->send(3);
    is_deeply [ drain($mq), $mq->stats->{skipped} ], [ [ 1, 3 ], 0 ], 'and the queue goes on';
};

# The kernel would hold back such a request for twice this timeout.
subtest q{requests that end on the edge of libmemcached's buffer} => sub {
    my $mq = fresh( { select_timeout => 0.1 } );
    for my $send (
        sub { $mq->send( $_[0] ) },
        sub { $mq->send_many( 'x', $_[0] ) },
        sub { $mq->cell('edge')->set( $_[0] ) }
        )
    {
        my @late = grep {
            my $value = 'x' x $_;
            !grep {
                eval { $send->($value) }
            } 1 .. 2
        } 8000 .. 8200;
        is "@late", q{}, 'are not late';
    }
};

subtest 'peek' => sub {
    my $mq = fresh();
    is_deeply [ $mq->peek ], [], 'at nothing';
    $mq->send_many( 'a', ['b'] );
    take_ticket( $server, $mq, 1000 );
    $mq->send('c');
    is_deeply [ $mq->peek ],     ['a'],               'at one';
    is_deeply [ $mq->peek(10) ], [ 'a', ['b'], 'c' ], 'at all, across a gap';
    is $mq->recv, 'a', 'takes nothing';
    $server->put( $mq->{name} . ( $server->item( $mq->{tail} ) + 1 ), 'junk', 1 );
    is_deeply [ $mq->peek ], ['c'], 'passes over what cannot be decoded';
};

subtest 'scalar context' => sub {
    my $mq = fresh();
    $mq->send_many( 1 .. 3 );
    is_deeply [ scalar $mq->recv_many(3), drain($mq) ], [ 1, [ 2, 3 ] ], 'takes only one message';
};

subtest 'a distant server' => sub {
    my $proxy = TestProxy->new($server);
    my $mq    = MemQueue->new( name(), $proxy->address );
    $mq->send_many( 1 .. 2 );
    $proxy->latency(0.08);
    cmp_ok $proxy->round_trips( sub { $mq->send_many( 1 .. 1000 ) } ), '<=', 24,
        'batches stay batches';
};

subtest 'clear and stats' => sub {
    $server->ask('flush_all');
    my $mq = fresh();
    is_deeply $mq->stats, { length => 0, skipped => 0, reserved => 0, failed => 0, delayed => 0 },
        'at first';
    $mq->send_many( 1 .. 3000 );
    my $job   = $mq->reserve;
    my $items = $server->statistic('curr_items');
    is_deeply $mq->stats,
        { length => 2999, skipped => 0, reserved => 1, failed => 0, delayed => 0 }, 'in use';
    is $mq->clear,  2999, 'clear says how many';
    is $mq->length, 0,    'none is left';
    cmp_ok $server->statistic('curr_items'), '<=', $items - 2999 + 1,
        'their memory is free, but for a solo record';
    ok $job->done, 'a reserved job stays';
    is $mq->clear, 0, 'again';

    take_ticket( $server, $mq );
    $mq->send('behind a hole');
    warnings_of sub { is $mq->clear, 1, 'a hole is no message' };
};

done_testing;
