# Over a million calls, the dying ones included, leave no scalar, memory or descriptor behind.
use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use POSIX           qw(_SC_PAGESIZE sysconf);
use Test::LeakTrace qw(leaked_count);
use Test::More;
use TestKit qw(death_of reap spawn take_ticket);

my $dir    = File::Temp->newdir;
my $server = TestServer->new( '-s', "$dir/socket" );    # which is faster than loopback
my $mq     = MemQueue->new( 'q',      $server->address, { compress_threshold => 5000 } );
my $capped = MemQueue->new( 'capped', $server->address, { max_messages       => 1 } );
my $down   = MemQueue->new( 'q',      '/nonexistent' );
my $json   = MemQueue->new( 'json',   $server->address, { serializer => 'json' } );
my $lock   = MemQueue::Lock->new( 'l', $server->address );
my $cell   = $mq->cell('c');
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

# Jobs in all their ends, packs, delays, moves, and locks that are shared or renewed.
my ( $jobs, $other, $served ) =
    map { MemQueue->new( $_, $server->address, { packed => 1 } ) } qw(jobs other served);
my $custom = MemQueue->new( 'custom', $server->address,
    { serializer => [ sub { die "bad\n" if $_[0] eq 'bad'; $_[0] }, sub { [@_] } ] } );
my $worker = spawn sub {
    $served->work( sub { $_[0]->body->[0] ? ['result'] : $_[0]->fail('why') }, max_idle => 60 );
};
my @managing = (
    sub { $jobs->send_many( 1 .. 19, [20] ) },
    sub { $jobs->peek(2) },
    sub { $jobs->recv_many(2) },
    sub { $jobs->done_many( $jobs->reserve_many(3) ) },
    sub { my $job = $jobs->reserve; $job->extend; $job->done( [ $job->id, $job->queue->{name} ] ) },
    sub { $jobs->reserve->retry( after => 600, error => 'again' ) },
    sub { $jobs->reserve->postpone(600) },
    sub { $jobs->reserve->fail('why') },
    sub { $jobs->failures },
    sub { $jobs->retry_failed },
    sub {
        $jobs->work( sub { [ $_[0]->body ] }, max_jobs => 2, timeout => 60 );
    },
    sub {
        MemQueue->work(
            [ $other, $jobs ], sub { die "oops\n" },
            max_jobs    => 1,
            retry_delay => 600
        );
    },
    sub { $jobs->send( ['later'], delay => 600 ) },
    sub { $jobs->stats },
    sub { $jobs->move_to( $other, 2 ) },
    sub { $other->clear },
    sub { $jobs->clear },
    sub { $custom->send('good') && $custom->recv },
    sub { $mq->lock( 'seats', limit => 2, renew => 1 )->fence },
    sub { $served->call( [1], wait => 60 ) },
    sub { MemQueue->new( 'q', '/nonexistent', { username => 'name', password => 'word' } ) },
);
my @mismanaging = (
    sub { $custom->send('bad') },
    sub { $jobs->send( [1], delay => -1 ) },
    sub { $jobs->call( $bomb, wait => 1 ) },
    sub { $served->call( [0], wait => 60 ) },
    sub { $jobs->done_many($jobs) },
    sub { my @none = $down->reserve_many(2) },
    sub { $down->move_to($jobs) },
    sub { $jobs->work( \&death_of, timeout => 'x' ) },
);
my @tidying = ( sub { $jobs->delete_queue }, sub { $served->failed_queue->clear } );

# A round has all calls that live and die; every twentieth has the rare ones too.
sub play {
    my ( $rounds, $calls ) = @_;
    local $SIG{__WARN__} = sub { };
    for my $round ( 1 .. $rounds ) {
        my @ignored = map { $_->() } @{ $calls->{live} }, $round % 20 ? () : @{ $calls->{rare} };
        death_of($_) ne 'it did not die' or die "a call lived\n" for @{ $calls->{die} };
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

sub leaks_nothing {
    my ( $title, $rounds, %calls ) = @_;
    play( 1000, \%calls );
    my @before = ( resident_bytes(), descriptors() );
    play( $rounds, \%calls );

    # The smallest allocation, leaked by one call in each round, would come to twice this.
    cmp_ok resident_bytes() - $before[0], '<', 16 * $rounds, "$title: memory";
    is descriptors(), $before[1], 'descriptors';

    # A few scalars are state that the next round replaces.
    cmp_ok leaked_count( sub { play( 400, \%calls ) } ), '<', 10, 'scalars';
    return $rounds * ( @{ $calls{live} } + @{ $calls{die} } );
}

my $calls =
    leaks_nothing( jobs => 3000, live => \@managing, die => \@mismanaging, rare => \@tidying );
reap $worker, 'KILL';
$calls += leaks_nothing( messages => 29_000, live => \@living, die => \@dying, rare => \@costly );
cmp_ok $calls, '>=', 1e6, 'calls';

done_testing;
