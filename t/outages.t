# A server that is dead, hung or cut off.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name seconds_for warnings_of);
use TestProxy;
use Time::HiRes qw(ITIMER_REAL setitimer sleep);

my $server  = memcached_or_skip();
my $address = $server->address;

subtest 'a dead server' => sub {
    my $mq   = MemQueue->new( name(), $address );
    my $held = $mq->lock('held');
    $server->stop;
    my @warnings = warnings_of sub {
        is $mq->recv,   'empty', 'recv says empty' for 1 .. 2;
        is $mq->length, -1,      'length says -1';
    };
    is scalar @warnings, 1, 'with one warning';
    like $mq->error, qr/\Acache[ ]error:[ ]\Q$address\E:.*refused/ix,
        'error names server and cause';

    my %calls = (
        ( map { $_ => [1] } qw(send send_many recv_many recv_wait peek) ),
        ( map { $_ => [] } qw(clear stats reserve) ),
        lock => ['l'],
    );
    like death_of( sub { my $result = $mq->$_( @{ $calls{$_} } ) } ),
        qr/\Acache[ ]error:[ ]\Q$address\E/x, "$_ dies"
        for sort keys %calls;
    is_deeply [ $mq->unsent ], [1], 'the batch is unsent';
    like death_of( sub { $held->$_ } ), qr/\Acache[ ]error/x, "so does a lock's $_"
        for qw(held extend release);
    my $late = MemQueue->new( name(), $address );

    $server->start;
    ok $_->send('back') && $_->recv eq 'back', 'recovery is immediate' for $mq, $late;
    $server->stop;
    is scalar( warnings_of sub { $mq->recv for 1 .. 2 } ), 1, 'the next outage warns again';
    $server->start;
};

subtest 'a hung server, under a storm of signals' => sub {
    my $mq = MemQueue->new( name(), $address, { select_timeout => 0.2 } );
    $mq->send_many( 1 .. 5 );
    my $signals = 0;
    local $SIG{ALRM} = sub { $signals++ };
    $server->hang;
    setitimer( ITIMER_REAL, 0.001, 0.001 );
    my $took = seconds_for sub {
        warnings_of sub { is $mq->recv, 'empty', 'recv ends' };
        like $mq->error, qr/timed[ ]out/x, 'and takes no error for a miss';
        like death_of( sub { $mq->send('unknown') } ),      qr/timed[ ]out/x, 'send ends';
        like death_of( sub { my $lock = $mq->lock('l') } ), qr/timed[ ]out/x, 'lock ends';
    };
    setitimer( ITIMER_REAL, 0 );
    $server->resume;
    cmp_ok $took,    '<', 3, 'on time';
    cmp_ok $signals, '>', 0, 'handlers ran';
    $mq->send(6);
    warnings_of sub { is_deeply drain($mq), [ 1 .. 6 ], 'late replies reach no later call' };
};

subtest 'a claim that lands after its call has ended' => sub {
    for my $max ( 1, 20 ) {
        my $mq = MemQueue->new( name(), $address, { select_timeout => 0.1 } );
        $mq->send_many( 1 .. 100 );
        my @got = map { $mq->recv_many($max) } 1 .. 2;
        $server->hang;
        like death_of( sub { $mq->recv_many($max) } ), qr/timed[ ]out/x,
            "a claim of $max times out";
        $server->resume;
        is_deeply [ @got, @{ drain($mq) } ], [ 1 .. 100 ], 'and nothing is lost';
    }
};

subtest 'a hang that begins between calls' => sub {
    my $name      = name();
    my @receivers = map { MemQueue->new( $name, $address, { select_timeout => 0.1 } ) } 1 .. 3;
    $receivers[0]->send_many( 1 .. 3000 );
    my @got = map { $_->recv_many(10) } (@receivers) x 2;
    $server->hang;
    sleep 0.01;
    like death_of( sub { $_->recv_many(10) } ), qr/timed[ ]out/x, 'times out' for @receivers;
    $server->resume;
    push @got, map { @{ drain($_) } } @receivers;
    ok eq_array( [ sort { $a <=> $b } @got ], [ 1 .. 3000 ] ), 'and costs no receiver a message';
};

subtest 'lost replies' => sub {
    my $proxy = TestProxy->new($server);
    my $mq    = MemQueue->new( name(), $proxy->address );
    for my $request ( '^incr.*_head', '^set' ) {
        $proxy->lose_reply_to($request);
        ok $mq->send($request), "send survives the loss at $request";
        warnings_of sub { is_deeply drain($mq), [$request], 'and is delivered once' };
    }
    for my $request ( '^incr.*_tail', '^delete', '^gets' ) {
        $mq->send_many( 1 .. 300 );
        my @got = map { $mq->recv } 1 .. 2;
        $proxy->lose_reply_to($request);
        is_deeply [ @got, @{ drain($mq) } ], [ 1 .. 300 ], "recv survives the loss at $request";
    }
    $mq->send('job');
    my $job = $mq->reserve;
    $proxy->lose_reply_to('^delete');
    ok $job->done, 'so does done';
};

subtest 'an acquire that lands after its call has ended' => sub {
    my $mq = MemQueue->new( name(), $address, { select_timeout => 0.1 } );
    ok scalar $mq->lock('late'), 'a first hold';
    $server->hang;
    like death_of( sub { my $lock = $mq->lock('late') } ), qr/timed[ ]out/x, 'the next times out';
    death_of sub { my $lock = $mq->lock('late') }
        for 1 .. 10;
    $server->resume;
    ok scalar $mq->lock( 'late', wait => 1 ), 'and does not keep a later one waiting';
};

subtest 'one of several servers is down' => sub {
    my @servers = ( $server, TestServer->new, TestServer->new );
    my @list    = ( $servers[0]->address, [ $servers[1]->address, 2 ], $servers[2]->address );
    my $mq      = MemQueue->new( 'spread', \@list );
    my @names   = map { "lock$_" } 1 .. 30;
    my @held    = map { $mq->lock($_) } @names;
    $servers[2]->stop;

    my $rival   = MemQueue->new( 'spread', \@list );
    my %answers = map {
        ( eval { $rival->lock( $_, wait => 0 ) ? 'granted' : 'busy' } // 'down' ) => 1
    } @names;
    is_deeply [ sort keys %answers ], [qw(busy down)], 'no lock is granted elsewhere';

    $servers[2]->start;
    $mq->send($_) for 1 .. 100;
    is_deeply drain($rival), [ 1 .. 100 ], 'the queue works once it is back';

    for my $victim (@servers) {
        $mq->send_many( 1 .. 100 );
        my $first = $rival->recv;
        $victim->restart;
        my $got;
        warnings_of sub { $mq->send('after'); $got = drain($rival) };
        is pop @{$got}, 'after', 'and after each one has restarted';
        ok @{$got} > 30 && eq_array( $got, [ sort { $a <=> $b } grep { $_ != $first } @{$got} ] ),
            'with the messages on the others';
    }
};

done_testing;
