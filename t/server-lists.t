# Clients that list other servers than the queue's must not lose its messages.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name);

my @servers = ( memcached_or_skip(), TestServer->new, TestServer->new );
my ( $one, $two, $three ) = map { $_->address } @servers;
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
            like death_of( sub { $stranger->$_( $_ eq 'send' ? 'x' : () ) } ),
                qr/another[ ]list[ ]of[ ]servers/x, "$_ dies"
                for qw(recv send length);
            is_deeply drain($mq), [ 1 .. 20 ], 'nothing is lost';

            is $stranger->recv, 'empty', 'an empty queue';
            $stranger->send_many( 1 .. 20 );
            like death_of( sub { MemQueue->new( $name, $old )->recv } ), qr/another[ ]list/x,
                'may change its list';
            is_deeply drain($stranger), [ 1 .. 20 ], 'and goes on there';
        }
    };
}

# A client cannot see a message whose keys are all on a server that it does not list.
subtest 'a message that a shorter list has missed' => sub {
    my ( $name, $mq );
    while (1) {
        $mq = MemQueue->new( $name = name(), [ $one, $two ] );
        $mq->send('missed');
        my @keys = @{$mq}{qw(head tail)};
        push @keys, $mq->{name} . ( $servers[1]->item( $mq->{head} ) // 0 );
        last if 3 == grep { defined $servers[1]->item($_) } @keys;
    }
    my $stranger = MemQueue->new( $name, [$one] );
    $stranger->send('theirs');
    is $stranger->recv, 'theirs', 'does not stop it';
    is_deeply drain( MemQueue->new( $name, [ $one, $two ] ) ), ['missed'], 'and is found again';
};

my $name = name();
MemQueue->new( $name, [ $one, $two ] )->send_many( 1 .. 20 );
is_deeply drain( MemQueue->new( $name, [ map { 'localhost:' . $_->port } @servers[ 0, 1 ] ] ) ),
    [ 1 .. 20 ],
    'another spelling of the same servers is fine';

done_testing;
