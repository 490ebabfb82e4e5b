package Peers;

# The contestants for messages and locks behind one face. A queue has send and recv, and may have
# send_many and recv_many. Every contestant keeps its connection for as long as the process lives.

use 5.014;
use strict;
use warnings;

use Cache::Memcached::Fast;
use Exporter qw(import);
use MemQueue;
use OldQueue;
use Redis::Fast;
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(bare check output_of);

my $ORIGINAL = OldQueue::original( OldQueue::original_folder() // die "no original there\n" );

my $RELEASE =
    q{if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end};

# `$site` is from Site::start.
sub queue {
    my ( $peer, $name, $site, %options ) = @_;
    return MemQueue->new( $name, $site->{memcached}, %options ) if $peer eq 'MemQueue';
    return bless { name => $name, redis => _redis($site) }, 'Peers::RedisList' if $peer eq 'Redis';

    _leave_parents_sockets();
    my $queue = $ORIGINAL->new( $name, $site->{memcached}, %options );
    $queue->{memd} = Cache::Memcached::Fast->new( { servers => $site->{memcached}, %options } )
        if $peer eq 'Fast';
    return $queue;
}

# Cache::Memcached shares its sockets among all objects, and must be told of a fork.
sub _leave_parents_sockets {
    state $pid = 0;
    Cache::Memcached->disconnect_all if $pid != $$;
    $pid = $$;
    return;
}

sub _redis {
    my ($site) = @_;
    return $site->{redis_of_process}{$$} //= Redis::Fast->new( server => $site->{redis} );
}

# A sub that runs its argument under a lock.
sub mutex {
    my ( $peer, $name, $site ) = @_;
    if ( $peer eq 'MemQueue' ) {
        my $lock = MemQueue::Lock->new( $name, $site->{memcached} );
        return sub { $lock->acquire; $_[0]->(); $lock->release or die "lost\n" };
    }
    if ( $peer eq 'Redis' ) {
        my $redis  = _redis($site);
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
    return _redis($site) if $peer eq 'Redis';
    _leave_parents_sockets();
    my $class = $peer eq 'Fast' ? 'Cache::Memcached::Fast' : 'Cache::Memcached';
    return $class->new( { servers => $site->{memcached} } );
}

# Seconds for each of `$count` operations of bench/bare.c.
sub bare {
    my ( $site, $what, $count, @more ) = @_;
    my $port = $site->{memcached}[0] =~ s/.*://rx;
    return output_of("blib/bare $port $what $count @more") / $count;
}

sub output_of {
    my ($command) = @_;
    open my $run, q{-|}, $command or die "$command: $!\n";
    my $output = do { local $/ = undef; readline $run };
    close $run or die "$command failed\n";
    return $output;
}

sub check {
    my ( $peer, $got, $sent ) = @_;
    die "$peer returned other messages\n" if join( "\n", @{$got} ) ne join "\n", @{$sent};
    return;
}

package Peers::RedisList {    ## no critic (ProhibitMultiplePackages)

    # These pass @_ on as it is: a copy of the messages would be a cost that no user has.
    sub send {                ## no critic (RequireArgUnpacking)
        my $self = shift;
        return $self->{redis}->rpush( $self->{name}, @_ );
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
