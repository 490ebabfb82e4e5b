# Clients that list other servers than the queue's must not lose its messages.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit
    qw(death_of drain eventually memcached_or_skip name reap side_by_side spawn warnings_of);
use TestProxy;

my @servers = ( memcached_or_skip(), TestServer->new, TestServer->new );
my ( $one, $two, $three ) = map { $_->address } @servers;
my $REFUSAL = qr/another[ ]list[ ]of[ ]servers/x;

my %lists = (
    'one server, then two'  => [ [$one],         [ $one, $two ] ],
    'two servers, then one' => [ [ $one, $two ], [$two] ],
    'a server replaced'     => [ [ $one, $two ], [ $one, $three ] ],
    'another order'         => [ [ $one, $two ], [ $two, $one ] ],
    'other weights'         => [ [ $one, $two ], [ [ $one, 2 ], $two ] ],
);

# Which server a counter is on depends on the name, so each case takes several.
for my $case ( sort keys %lists ) {
    my ( $old, $new ) = @{ $lists{$case} };
    subtest $case => sub {
        for my $name ( map { name() } 1 .. 4 ) {
            my $mq = MemQueue->new( $name, $old );
            $mq->send_many( 1 .. 20 );
            my $stranger = MemQueue->new( $name, $new );
            like death_of( sub { $stranger->$_( $_ eq 'send' ? 'x' : () ) } ), $REFUSAL, "$_ dies"
                for qw(recv send length);
            is_deeply drain($mq), [ 1 .. 20 ], 'nothing is lost';

            is $stranger->recv, 'empty', 'an empty queue';
            $stranger->send_many( 1 .. 20 );
            like death_of( sub { MemQueue->new( $name, $old )->recv } ), $REFUSAL,
                'may change its list';
            is_deeply drain($stranger), [ 1 .. 20 ], 'and goes on there';
        }
    };
}

# A client cannot see what is on a server that it does not list. Each case leaves one thing in the
# queue, and says how to find it.
my %leftovers = (
    'a message'         => [ sub { $_[0]->send('missed') }, sub { $_[0]->recv_wait(0) } ],
    'a delayed message' =>
        [ sub { $_[0]->send( 'missed', delay => 1 ) }, sub { $_[0]->recv_wait(10) } ],
    'a job' => [
        sub { $_[0]->send('missed'); $_[0]->reserve->retry( after => 1 ) },
        sub { $_[0]->reserve( wait => 10 )->body }
    ],
);

# Whether the shorter list has taken the queue over.
sub is_missed {
    my ( $name, $leave ) = @_;
    $leave->( MemQueue->new( $name, [ $one, $two ] ) );
    my $stranger = MemQueue->new( $name, [$one] );
    return eval { $stranger->send('theirs') && $stranger->recv eq 'theirs' } // 0;
}

for my $case ( sort keys %leftovers ) {
    my ( $leave, $find ) = @{ $leftovers{$case} };
    my @found;
    for ( 1 .. 100 ) {
        my $name = name();
        next if !is_missed( $name, $leave );
        warnings_of sub { push @found, $find->( MemQueue->new( $name, [ $one, $two ] ) ) };
        last if @found == 4;
    }
    is_deeply \@found, [ ('missed') x 4 ], "$case that a shorter list has missed is found again";
}

# The name of a queue that has been used, and is empty.
sub drained {
    my (@list) = @_;
    my $name   = name();
    my $mq     = MemQueue->new( $name, \@list );
    $mq->send(0);
    $mq->recv;
    return $name;
}

subtest 'senders that start together on a new list' => sub {
    for my $name ( map { drained($one) } 1 .. 5 ) {
        my $send = sub { MemQueue->new( $name, [ $one, $two ] )->send($_) for 1 .. 20 };
        side_by_side( 4, ( sender => $send ) x 4 );
        is scalar @{ drain( MemQueue->new( $name, [ $one, $two ] ) ) }, 80, 'lose nothing';
    }
};

subtest 'a client that has just used the old list' => sub {
    my %calls = (
        'a receiver'   => sub { $_[0]->recv },
        'a sender'     => sub { $_[0]->send('astray') },
        'a new object' => sub { MemQueue->new( $_[1], $one )->send('astray') },
    );
    for my $case ( sort keys %calls ) {
        for my $name ( map { drained($one) } 1 .. 4 ) {
            my $old = MemQueue->new( $name, $one );
            $old->length;
            reap spawn sub { MemQueue->new( $name, [ $one, $two ] )->send_many( 1 .. 40 ) };
            like death_of( sub { $calls{$case}->( $old, $name ) } ), $REFUSAL, "$case dies";
        }
    }
};

subtest 'a message that is sent during a takeover' => sub {
    my $proxy = TestProxy->new( $servers[1] );
    my $name  = drained($one);
    $proxy->delay( 2, '^add[ ]MQ:handover' );
    my $stranger = spawn sub {
        my $mq = MemQueue->new( $name, [ $proxy->address, $one ], { select_timeout => 60 } );
        death_of sub { $mq->send('theirs') };
    };
    eventually sub { $proxy->fired };
    my $mq = MemQueue->new( $name, $one );
    $mq->send('in time');
    like reap($stranger), $REFUSAL, 'stops it';
    is $mq->recv, 'in time', 'and is not lost';
};

subtest 'a takeover that stalls for longer than its turn' => sub {
    my $proxy = TestProxy->new( $servers[1] );
    my $name  = drained( $proxy->address, $one );
    my $open  = sub { MemQueue->new( $name, $proxy->address, { select_timeout => 60 } ) };
    $proxy->delay( 8, '^(?:cas|delete)[ ]MQ:servers' );
    my $slow = spawn sub { $open->()->send('slow') };
    eventually sub { $proxy->fired };
    $open->()->send('meanwhile');
    reap $slow;
    is_deeply [ sort @{ drain( $open->() ) } ], [qw(meanwhile slow)], q{undoes no other client's};
};

subtest 'a client with a shorter list that only looks' => sub {
    my $proxy = TestProxy->new( $servers[0] );
    my ( $name, $mq );
    until ( $mq && 2 == grep { defined $servers[0]->item($_) } @{$mq}{qw(head tail)} ) {
        $mq = MemQueue->new( $name = name(), [ $one, $two ] );
    }
    $mq->send('passing');
    $proxy->delay( 1.5, 'MQ:bounds.*MQ:bounds' );
    my $monitor =
        spawn sub { MemQueue->new( $name, $proxy->address, { select_timeout => 60 } ); 1 };
    eventually sub { $proxy->fired };
    $mq->recv;
    my $signpost = $servers[0]->item("MQ:servers:$mq->{name}");
    reap $monitor;
    is $servers[0]->item("MQ:servers:$mq->{name}"), $signpost,
        'leaves a queue alone that has just been drained';
};

subtest 'one old job, or delayed messages' => sub {
    my $mq = MemQueue->new( my $name = name(), $one );
    $mq->send_many( 0 .. 20_000 );
    $mq->reserve->retry( after => 600 );
    $mq->clear;
    like death_of( sub { MemQueue->new( $name, [ $two, $one ] )->send(1) } ), $REFUSAL,
        'keep the queue in use';

    for my $name ( map { name() } 1 .. 4 ) {
        $mq = MemQueue->new( $name, $one );
        $mq->send( 'later', delay => 600 );
        like death_of( sub { MemQueue->new( $name, [ $one, $two ] )->delete_queue } ), $REFUSAL,
            'delete_queue dies';
        is $mq->stats->{delayed}, 1, 'before it deletes any';
    }
};

my $name = name();
MemQueue->new( $name, [ $one, $two ] )->send_many( 1 .. 20 );
is_deeply drain( MemQueue->new( $name, [ map { 'localhost:' . $_->port } @servers[ 0, 1 ] ] ) ),
    [ 1 .. 20 ],
    'another spelling of the same servers is fine';

done_testing;
