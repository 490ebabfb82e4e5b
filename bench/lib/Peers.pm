package Peers;

# The contestants behind one face: a queue has send and recv, and may have send_many and recv_many.

use 5.014;
use strict;
use warnings;

use Cache::Memcached::Fast;
use IO::Socket::INET;
use MemQueue;
use OldQueue;
use Redis::Fast;
use Socket      qw(IPPROTO_TCP TCP_NODELAY);
use Time::HiRes qw(sleep);

my $ORIGINAL = OldQueue::original( OldQueue::original_folder() // die "no original there\n" );

my $RELEASE =
    q{if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end};

# `$site` has the addresses of `memcached` (a list), `redis` and `beanstalkd`.
sub queue {
    my ( $peer, $name, $site, %options ) = @_;
    return MemQueue->new( $name, $site->{memcached}, %options ) if $peer eq 'MemQueue';
    return bless { name => $name, redis => redis($site) }, 'Peers::RedisList' if $peer eq 'Redis';

    Cache::Memcached->disconnect_all;
    my $queue = $ORIGINAL->new( $name, $site->{memcached}, %options );
    $queue->{memd} = Cache::Memcached::Fast->new( { servers => $site->{memcached}, %options } )
        if $peer eq 'Fast';
    return $queue;
}

sub redis {
    my ($site) = @_;
    return Redis::Fast->new( server => $site->{redis} );
}

# A sub that runs its argument under a lock.
sub mutex {
    my ( $peer, $name, $site ) = @_;
    if ( $peer eq 'MemQueue' ) {
        my $lock = MemQueue::Lock->new( $name, $site->{memcached} );
        return sub { $lock->acquire; $_[0]->(); $lock->release or die "lost\n" };
    }
    if ( $peer eq 'Redis' ) {
        my $redis  = redis($site);
        my $script = $redis->script_load($RELEASE);
        return sub {
            my $token = rand;
            sleep 0.001 while !$redis->set( $name, $token, qw(NX PX 30000) );
            $_[0]->();
            $redis->evalsha( $script, 1, $name, $token ) or die "lost\n";
        };
    }

    # The old recipe: read, write your id, read again.
    my $client = client( $peer, $site );
    return sub {
        1 while $client->get($name)
            || !$client->set( $name, $$ )
            || ( $client->get($name) // 0 ) != $$;
        $_[0]->();
        $client->delete($name);
    };
}

# Something with get and set.
sub client {
    my ( $peer, $site ) = @_;
    return redis($site) if $peer eq 'Redis';
    Cache::Memcached->disconnect_all;
    my $class = $peer eq 'Fast' ? 'Cache::Memcached::Fast' : 'Cache::Memcached';
    return $class->new( { servers => $site->{memcached} } );
}

# Puts all the bodies, then reserves and deletes each, and returns them.
sub through_beanstalkd {
    my ( $site, @bodies ) = @_;
    my $socket = IO::Socket::INET->new( $site->{beanstalkd} ) or die "beanstalkd: $!\n";
    $socket->setsockopt( IPPROTO_TCP, TCP_NODELAY, 1 );
    my $ask = sub { syswrite $socket, "$_[0]\r\n"; scalar readline $socket };
    $ask->( 'put 0 0 60 ' . length() . "\r\n$_" ) for @bodies;
    my @got;
    while ( @got < @bodies ) {
        my ( undef, $id, $length ) = split q{ }, $ask->('reserve');
        read $socket, my $body, $length + 2;
        $ask->("delete $id");
        push @got, substr $body, 0, $length;
    }
    return @got;
}

package Peers::RedisList {    ## no critic (ProhibitMultiplePackages)

    sub send {
        my ( $self, @messages ) = @_;
        return $self->{redis}->rpush( $self->{name}, @messages );
    }

    sub send_many { goto &send }

    sub recv {
        my ($self) = @_;
        return $self->{redis}->lpop( $self->{name} ) // 'empty';
    }

    sub recv_many {
        my ( $self, $max ) = @_;
        return $self->{redis}->lpop( $self->{name}, $max );
    }
}

1;
