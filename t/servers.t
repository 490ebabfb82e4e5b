# Ways to reach a server, and servers that can do less.
use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use Test::More;
use TestCrowd qw(flawless run_crowd);
use TestKit   qw(death_of drain memcached_or_skip name take_ticket warnings_of);
use TestProxy;

my $server = memcached_or_skip();
my $dir    = File::Temp->newdir( DIR => '/tmp' );    # a short path, which `-u` can reach

sub queue_works {
    my ( $what, @servers ) = @_;
    my $mq = MemQueue->new( name(), \@servers, { select_timeout => 30 } );
    $mq->send($_) for 1 .. 50;
    $mq->send_many( 51 .. 600 );
    my $refused =
        !$mq->send( 'x' x 2e6 ) && death_of( sub { $mq->send_many( 601, 'x' x 2e6, 602 ) } );
    my @got =
        ( $mq->peek, $mq->recv_many(200), map( { $mq->recv } 1 .. 100 ), $mq->clear, $mq->length );
    like $refused, qr/too[ ]large/x, "$what: refusals";
    return is_deeply \@got, [ 1, 1 .. 300, 301, 0 ], "$what: the queue";
}

my $on_socket = TestServer->new( '-s', "$dir/socket" );
queue_works( 'a Unix socket', $on_socket->address );
queue_works( 'a host name',   'localhost:' . $server->port );
queue_works( 'weights',       [ $server->address, 3 ], $on_socket->address );

SKIP: {
    my $on_ipv6 = eval { TestServer->new(qw(-l ::1)) } or skip 'no IPv6 on loopback', 2;
    queue_works( 'IPv6', '[::1]:' . $on_ipv6->port );
}

my $text_only  = TestServer->new(qw(-B ascii));
my $text_proxy = TestProxy->new( $server, 'text' );
queue_works( 'a text-only server', $text_only->address );
queue_works( 'a text-only proxy',  $text_proxy->address );

my $no_cas = TestServer->new('-C');
my $basic  = TestProxy->new( $server, 'basic' );
for ( [ 'memcached -C', $no_cas, $no_cas ], [ 'a MemcacheDB-like store', $basic, $server ] ) {
    my ( $what, $front, $back ) = @{$_};
    queue_works( $what, $front->address );
    is_deeply run_crowd(
        servers   => [ $front->address ],
        senders   => 2,
        receivers => 4,
        messages  => 500,
        batch     => 5
        ),
        flawless(), 'under a crowd';

    my $mq = MemQueue->new( name(), $front->address );
    take_ticket( $back, $mq, 600 );
    $mq->send('beyond');
    warnings_of sub { is $mq->recv, 'beyond', 'across a gap' };
    $back->ask("incr $mq->{tail} 2");
    $mq->length;
    $mq->send('job');
    like death_of( sub { $mq->reserve } ), qr/no[ ]CAS/x, 'jobs are refused';
    like death_of( sub { MemQueue::Lock->new( 'l', $front->address )->acquire } ), qr/no[ ]CAS/x,
        'locks too';
    like death_of( sub { $mq->cell('c')->set(1) } ), qr/no[ ]CAS/x, 'and cells';
    is scalar $back->item('MQ:lock:l'), undef, 'no lock is left behind';
    is_deeply [ drain($mq), $mq->stats->{skipped} ], [ ['job'], 600 ], 'and no message lost';
}

my $immortal = TestProxy->new( $server, 'immortal' );
like death_of( sub { MemQueue::Lock->new( 'l', $immortal->address )->acquire } ), qr/no[ ]expiry/x,
    'a server without expiry is refused';

done_testing;
