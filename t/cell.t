use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of memcached_or_skip name reap spawn);
use TestProxy;

my $server = memcached_or_skip();

sub cells {
    my $key = name();
    return ( $key, map { MemQueue::Cell->new( $key, $server->address ) } 1 .. 2 );
}

sub death_in_update {
    my ( $cell, $meanwhile ) = @_;
    return death_of sub {
        $cell->update( sub { $meanwhile->(); 'late' } );
    };
}

subtest 'values' => sub {
    my ( $key, $cell, $other ) = cells();
    is $cell->get,                                undef,   'none at first';
    is $cell->update( sub { $_[0] // 'first' } ), 'first', 'update returns what it stores';
    is_deeply [ $server->item($key) ], [ 'first', 0 ], 'in an ordinary key';
    for my $value ( q{}, 0, "\x{43f}", { deep => [1] } ) {
        $cell->set($value);
        is_deeply $other->get, $value, 'set and get';
    }
    is $cell->update( sub { undef } ), undef, 'undef from the sub';
    is_deeply $cell->get, { deep => [1] }, 'leaves the value';

    like death_of( sub { $cell->set( 'x' x 2e6 ) } ), qr/too[ ]large/x, 'a refused value';
    is death_in_update( $cell, sub { die "oops\n" } ), "oops\n", 'and a sub that dies';
    is_deeply $other->update( sub { $_[0] }, wait => 0 ), { deep => [1] }, 'leave it too, unlocked';

    $server->put( $key, 'junk', 1 );
    like death_of( sub { $cell->get } ), qr/cannot[ ]be[ ]decoded/x, 'a broken value is named';
    ok $cell->set('mended'), 'and can be replaced';
};

subtest 'no update is lost' => sub {
    my ( $key, $cell, $other ) = cells();
    my $usurp = sub { $server->ask("delete MQ:cell-lock:$key"); $other->set( $_[0] ) };
    for my $round (qw(created changed)) {
        like death_in_update( $cell, sub { $usurp->($round) } ), qr/nothing[ ]was[ ]stored/x,
            "a holder that lost its lock is told: $round";
        is $cell->get, $round, 'and the newer value stays';
    }
    like death_in_update( $cell, sub { $server->put( $key, 'raw' ) } ), qr/changed/x,
        'a client without the lock';
    is $cell->get, 'raw', 'is not overwritten either';

    $server->restart;
    $cell->set('before');
    like death_in_update( $cell, sub { $server->restart; $other->set('after') } ),
        qr/cache[ ]error|stored/x,
        'nor a value with the same CAS id on a restarted server';
    is $cell->get, 'after', 'which stays';

    $cell->set(0);
    my @daemons = map {
        spawn sub {
            $cell->update( sub { $_[0] + 1 } ) for 1 .. 5000;
        }
    } 1 .. 2;
    reap $_ for @daemons;
    is $cell->get, 10_000, 'two daemons';
};

subtest 'an update is stored if the lock and the value are unchanged' => sub {
    my $key   = name();
    my $proxy = TestProxy->new($server);
    my $cell  = MemQueue::Cell->new( $key, $proxy->address );
    my $write = "^(?:add|cas)[ ]$key";
    my @cases = (
        [ 'the first write has no reply', sub { $proxy->lose_reply_to($write) } ],
        [ 'the CAS id changes',           sub { $server->put( $key, $_[0] ) } ],
        [ 'the connection closes',        sub { $proxy->lose_request($write) } ],
        [ 'the write has no reply',       sub { $proxy->lose_reply_to($write) } ],
    );
    for my $count ( 1 .. @cases ) {
        my ( $case, $meanwhile ) = @{ $cases[ $count - 1 ] };
        $cell->update( sub { $meanwhile->(@_); ( $_[0] // 0 ) + 1 } );
        $proxy->heal;
        is $server->item($key), $count, "once, though $case";
    }

    my $lose_both = sub { $proxy->lose_reply_to($write); $server->ask("delete MQ:cell-lock:$key") };
    like death_in_update( $cell, $lose_both ), qr/[(]cell[ ]'$key'[)]/x,
        'without the lock, a write that has no reply is an error';
};

subtest 'freezing' => sub {
    my ( $key, $cell, $other ) = cells();
    my $frozen = $cell->lock( ttl => 5 );
    ok $cell->set(1) && $cell->update( sub { $_[0] + 1 } ), 'the holder writes';
    is $other->get, 2, 'others read';
    like death_of( sub { $other->set( 3, wait => 0.05 ) } ), qr/busy/x, 'but do not write';
    is $other->lock( wait => 0 ), undef, 'or lock';
    cmp_ok $other->waits, '>', 0, 'and count their waits';

    $frozen->force_release;
    $frozen = $cell->lock;
    $server->ask("delete MQ:cell-lock:$key");
    $other->set(4);
    like death_of( sub { $cell->set(5) } ), qr/lost/x, 'a lost freeze is not taken again silently'
        for 1 .. 2;
    undef $frozen;
    is $cell->update( sub { $_[0] + 1 }, wait => 0 ), 5, 'until it is let go';
};

subtest q{a queue's limit does not weaken a freeze} => sub {
    my $mq     = MemQueue->new( name(), $server->address, { limit => 50 } );
    my $frozen = $mq->cell('limited')->lock;
    is $mq->cell('limited')->lock( wait => 0 ), undef, 'it has one holder';
};

done_testing;
