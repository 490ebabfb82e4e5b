# Empty slots, overshoot and lost counters: the queue goes on, and counts what it skips.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit
    qw(death_of drain memcached_or_skip name reap seconds_for spawn take_ticket warnings_of);
use TestProxy;
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();
sub fresh { return MemQueue->new( $_[0] // name(), $server->address ) }

subtest 'a sender that is halfway is waited for' => sub {
    my $mq  = fresh();
    my $key = take_ticket( $server, $mq );
    $mq->send('second');
    is $mq->length, 2, 'and counted';
    my $sender = spawn sub { sleep 0.1; $server->put( $key, 'first' ) };
    is_deeply drain($mq), [qw(first second)], 'order is kept';
    reap $sender;
};

subtest 'dead senders cost one grace period together' => sub {
    my $name = name();
    my $mq   = fresh($name);
    for my $number ( 1 .. 40 ) {
        take_ticket( $server, $mq, $number );
        $mq->send($number);
    }
    my ( $got, @warnings );
    my $took = seconds_for sub {
        @warnings = warnings_of sub { $got = drain($mq) }
    };
    is_deeply $got, [ 1 .. 40 ], 'the rest is delivered';
    cmp_ok $took, '<', 5, 'without a wait for each';
    like $warnings[0], qr/skipped[ ]1[ ]position:/x, 'a warning';
    is fresh($name)->stats->{skipped}, 820, 'every process sees the count';
};

subtest 'a sender that is overtaken sends again' => sub {
    my $proxy  = TestProxy->new($server);
    my $name   = name();
    my $mq     = fresh($name);
    my $sender = MemQueue->new( $name, $proxy->address, { select_timeout => 10 } );
    for my $batch ( ['single'], [ 1 .. 5 ] ) {
        $proxy->delay( 1.5, 'MEMQUEUE_q\d+x\d{16}' );
        my $child = spawn sub { $sender->send_many( @{$batch} ) };
        my @got;
        warnings_of sub { push @got, $mq->recv_wait(10) for @{$batch} };
        is reap($child), scalar @{$batch}, 'the send succeeds';
        is_deeply [ @got, @{ drain($mq) } ], $batch, 'and is delivered once';
    }
    is $mq->stats->{skipped}, 6, 'the first slots were given up';
};

subtest 'a tail past the head is mended by whoever sees it' => sub {
    for my $method (qw(length recv)) {
        my $mq = fresh();
        $server->ask("incr $mq->{tail} 3");
        is $mq->$method, $method eq 'recv' ? 'empty' : 0, $method;
        $mq->send($_) for 1 .. 5;
        is_deeply drain($mq), [ 1 .. 5 ], 'the next messages are not lost';
        is $mq->stats->{skipped}, 0, 'nor is anything counted';
    }
};

subtest 'one counter lost' => sub {
    for my $counter (qw(head tail)) {
        for my $old_new ( 0, 1 ) {
            for my $same_object ( 0, 1 ) {
                my $name = name();
                my $mq   = fresh($name);
                $mq->send_many( 1 .. 1000 );
                $mq->recv for 1 .. 400;
                undef $mq if !$same_object;
                $old_new
                    ? $server->put( "MEMQUEUE_${name}_$counter", 0 )
                    : $server->ask("delete MEMQUEUE_${name}_$counter");
                $mq //= fresh($name);
                my @warnings = warnings_of sub {
                    is $mq->length, 600, "$counter, set to 0: $old_new, same object: $same_object";
                };
                like "@warnings", qr/lost[ ]a[ ]counter/x, 'with a warning';
                $mq->send(1001);
                is_deeply drain($mq), [ 401 .. 1001 ], 'all that is stored, and nothing stale';
            }
        }
    }
};

subtest 'a counter lost, and a new object' => sub {
    my $name = name();
    my $mq   = fresh($name);
    take_ticket( $server, $mq, 20_000 );
    $mq->send_many( 1 .. 300 );
    $server->ask("delete $mq->{head}");
    my $other = fresh($name);
    warnings_of
        sub { is_deeply [ $other->recv_many(100) ], [ 1 .. 100 ], 'finds messages behind a gap' };

    $server->ask("delete $mq->{tail}");
    warnings_of sub {
        is_deeply drain( fresh($name) ), [ 101 .. 300 ], 'and repeats none';
    };
};

# A queue as the 2009 module leaves it: numbered from 1, and with all that it has taken still there.
sub from_2009 {
    my ( $tail, $head ) = @_;
    my $name = name();
    $server->put( "MEMQUEUE_$name$_",      $_ ) for 1 .. $head;
    $server->put( "MEMQUEUE_${name}_head", $head );
    $server->put( "MEMQUEUE_${name}_tail", $tail );
    return $name;
}

subtest 'a loss that a 2009 client has hidden' => sub {
    my $name = from_2009( 40, 60 );
    fresh($name)->recv_many(10);
    $server->put( "MEMQUEUE_${name}_tail", 0 );
    warnings_of
        sub { is_deeply drain( fresh($name) ), [ 51 .. 60 ], 'the tail: no history comes again' };

    $name = from_2009( 40, 60 );
    $server->put( "MEMQUEUE_${name}_head", 1 );
    like join( q{},
        warnings_of sub { is_deeply drain( fresh($name) ), [ 41 .. 60 ], 'the head, used since' } ),
        qr/lost[ ]a[ ]counter/x, 'with a warning';

    $name = name();
    fresh($name)->send_many( 1 .. 20 );
    $server->put( "MEMQUEUE_${name}_head", 0 );
    warnings_of sub { fresh($name)->send(21) };
    is_deeply drain( fresh($name) ), [ 1 .. 21 ], 'the head, met by a sender';
};

subtest 'both counters lost' => sub {
    my $mq = fresh();
    $mq->send_many( 1 .. 50 );
    $mq->recv;
    $server->ask("delete $_") for @{$mq}{qw(head tail)};
    is_deeply drain($mq), [ 2 .. 50 ], 'a live object finds the messages';
};

subtest 'old senders start again from a new head' => sub {
    my $mq = fresh();
    $mq->send('stranded');
    $server->put( $mq->{head},                 0 );
    $server->put( take_ticket( $server, $mq ), $_ ) for 1 .. 3;
    my @warnings = warnings_of sub { is_deeply drain($mq), [ 1 .. 3 ], 'the queue follows them' };
    like "@warnings", qr/skipped[ ]1/x, 'and says what it left';
};

subtest 'flush_all and restart' => sub {
    my %disaster =
        ( flush => sub { $server->ask('flush_all') }, restart => sub { $server->restart } );
    my %expected = ( send => 1, send_many => 1, recv => 'empty', length => 0 );
    for my $disaster ( sort keys %disaster ) {
        for my $method ( sort keys %expected ) {
            my $mq = fresh();
            $mq->send_many( ('stale') x 20 );
            $mq->recv for 1 .. 2;
            $disaster{$disaster}->();
            my @warnings = warnings_of sub {
                is $mq->$method( $method =~ /send/x ? 'new' : () ), $expected{$method},
                    "$method right after a $disaster";
            };
            like "@warnings", qr/lost[ ]the[ ]queue/x, 'with a warning';
            $mq->send_many(qw(a b));
            is_deeply drain($mq), [ $method =~ /send/x ? 'new' : (), qw(a b) ], 'nothing stale';
        }
    }
};

subtest 'numbers that repeat after a flush' => sub {
    my $fill = sub {
        $server->put( "MEMQUEUE_old$_",    "$_[0] $_" ) for 1 .. 9;
        $server->put( 'MEMQUEUE_old_head', 9 );
        $server->put( 'MEMQUEUE_old_tail', 0 );
    };
    $fill->('before');
    my $mq = fresh('old');
    $mq->recv for 1 .. 3;
    $server->ask('flush_all');
    $fill->('after');
    is_deeply drain($mq), [ map { "after $_" } 1 .. 9 ],
        'nothing stale is delivered, nothing new deleted';
};

my $garbled = fresh();
$server->put( $garbled->{tail}, 'twelve' );
like death_of( sub { $garbled->recv } ), qr/_tail[ ]is[ ]not[ ]a[ ]number/x,
    'a garbled counter is named';

done_testing;
