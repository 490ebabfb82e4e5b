# Over a million calls, the dying ones included, leave no scalar, memory or descriptor behind.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use POSIX           qw(_SC_PAGESIZE sysconf);
use Test::LeakTrace qw(leaked_count);
use Test::More;
use TestKit qw(death_of take_ticket);

my $server = TestServer->new;
my $mq     = MemQueue->new( 'q',      $server->address, { compress_threshold => 5000 } );
my $capped = MemQueue->new( 'capped', $server->address, { max_messages       => 1 } );
my $down   = MemQueue->new( 'q',      '/nonexistent' );
my $json   = MemQueue->new( 'json', $server->address, { serializer => 'json' } );
my $lock   = MemQueue::Lock->new( 'l', $server->address );
my $cell   = $mq->cell('c');
my $ROUNDS = 32_000;
$capped->send(1);

package Bomb {
    sub TIESCALAR { my ($class) = @_; return bless {}, $class }
    sub FETCH     { die "boom\n" }
}
tie my $bomb, 'Bomb';

my @living = (
    sub { $mq->send('plain') },
    sub { $mq->send( { deep => ["\x{43f}"] } ) },
    sub { $mq->send_many( 1, [2], "\x{43f}", 4 ) },
    sub { $mq->peek(3) },
    sub { $mq->recv },
    sub { $mq->recv_wait(1) },
    sub { $mq->recv_many(2) },
    sub { $mq->reserve->done },
    sub { $mq->clear },
    sub { $mq->length },
    sub { $capped->stats },
    sub { my $refused = $capped->send(1) },
    sub { $down->recv },
    sub { $down->error },
    sub { $down->unsent },
    sub { $mq->lock('scoped')->fence },
    sub {
        $lock->synchronize( sub { $lock->owner } );
    },
    sub {
        $cell->update( sub { [1] } );
    },
    sub { $cell->get },
    sub { $mq->failed_queue },
);
my @dying = (
    sub { $mq->send($bomb) },
    sub { $mq->send( \&death_of ) },
    sub { $mq->send_many( 1,   [2], $bomb ) },
    sub { $mq->send_many( [1], undef ) },
    sub { $mq->recv_many( 1, wait => 'x' ) },
    sub { $capped->send_many( 1, [2] ) },
    sub { $down->send_many( 1, 2 ) },
    sub { MemQueue->new( 'a b', $server->address ) },
    sub { MemQueue->new( 'q',   $server->address, 'bad:port' ) },
    sub { MemQueue::Lock->new( 'l', $server->address, { ttl => 0 } ) },
    sub {
        $cell->update( sub { die "oops\n" } );
    },
    sub { MemQueue::recv( {} ) },
);
my @costly = (
    sub { MemQueue->new( 'q', $server->address )->send_many( 'z' x 6000, 'y' x 6000 ) },
    sub { $server->put( take_ticket( $server, $mq ), 'junk', 3 ) },
    sub { $mq->recv_many(3) },
    sub { $mq->failed_queue->recv },
    sub { $json->send_many( [1], 'two' ) },
    sub { $server->put( take_ticket( $server, $json ), 'junk', 0 ) },
    sub { $json->recv_many(3) },
    sub { $json->failed_queue->clear },
);

sub play {
    my ($rounds) = @_;
    local $SIG{__WARN__} = sub { };
    for my $round ( 1 .. $rounds ) {
        $_->() for @living, $round % 20 ? () : @costly;
        death_of($_) ne 'it did not die' or die "a call lived\n" for @dying;
    }
    return;
}

sub resident_bytes {
    open my $statm, '<', '/proc/self/statm' or die "statm: $!\n";
    my ( undef, $pages ) = split q{ }, readline $statm;
    close $statm or die "statm: $!\n";
    return $pages * sysconf(_SC_PAGESIZE);
}

sub descriptors {
    return scalar( my @open = glob '/proc/self/fd/*' );
}

play(2000);
my @before = ( resident_bytes(), descriptors() );
play($ROUNDS);
cmp_ok $ROUNDS * ( @living + @dying ), '>=', 1e6, 'calls';

# The smallest allocation, leaked by one call in each round, would come to twice this.
cmp_ok resident_bytes() - $before[0], '<', 16 * $ROUNDS, 'memory';
is descriptors(), $before[1], 'descriptors';

# A few scalars are state that the next round replaces.
cmp_ok leaked_count( sub { play(400) } ), '<', 10, 'scalars';

done_testing;
