use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of eventually memcached_or_skip name reap spawn);
use TestProxy;

my $server = memcached_or_skip();

subtest 'a fence does not go back when a clock was ahead' => sub {
    my $lock  = MemQueue::Lock->new( 'ahead', $server->address );
    my $fence = sub {
        $lock->synchronize( sub { $lock->fence } );
    };
    $server->put( 'MQ:fence:ahead', sprintf '%.0f', ( time + 100 ) * 1e6 );
    my $high = $fence->();
    $server->ask('flush_all');
    cmp_ok $fence->(), '>', $high, 'if this process starts the count again';
    $server->put( 'MQ:fence:ahead', 5 );
    cmp_ok $fence->(), '>', $high + 1, 'or another has';
};

subtest 'a request without a reply leaves no lock behind' => sub {
    my %cases = (
        acquire => [ '^add[ ]MQ:(?:lock|seat)', sub { $_[0]->acquire } ],
        release => [ '^cas',                    sub { $_[0]->acquire && $_[0]->release } ],
    );
    for my $case ( sort keys %cases ) {
        my ( $pattern, $call ) = @{ $cases{$case} };
        my ( $proxy,   $name ) = ( TestProxy->new($server), name() );
        $case eq 'acquire'
            ? $proxy->delay( 0.6, $pattern )
            : $proxy->lose_request( $pattern, silent => 1 );
        my $asker = MemQueue::Lock->new( $name, $proxy->address, { select_timeout => 0.3 } );
        my $death = reap spawn sub {
            death_of sub { $call->($asker) }
        };
        like $death, qr/timed[ ]out[ ][(]lock[ ]'$name'[)]/x, "$case times out";
        $proxy->heal;
        ok $server->item("MQ:lock:$name"), 'and the server has the lock';

        my $next = MemQueue::Lock->new( $name, $server->address );
        is reap( spawn sub { $next->owner } ), undef, 'but nobody owns it';
        ok $next->acquire( wait => 0 ),                        'and the next user gets it';
        ok !reap( spawn sub { $next->acquire( wait => 0 ) } ), 'alone';
    }
};

subtest 'nor does an asker that gives up on a stopped server' => sub {
    my $lock = MemQueue::Lock->new( name(), $server->address, { select_timeout => 0.3 } );
    my $ask  = sub {
        $lock->acquire && $lock->release;
        kill 'STOP', $server->pid;
        return eventually sub {
            death_of( sub { $lock->acquire && $lock->release } ) =~ /timed[ ]out/x;
        };
    };
    ok reap( spawn $ask ), 'it times out';
    kill 'CONT', $server->pid;
    ok $lock->acquire( wait => 10 ), 'and the lock is free long before its ttl';
};

subtest 'errors name the lock' => sub {
    my ( $lock, $other ) = map { MemQueue::Lock->new( 'named', $server->address ) } 1 .. 2;
    my $mq = MemQueue->new( name(), $server->address );
    $lock->acquire;
    my @mistakes = (
        sub { $lock->acquire },
        sub { $other->synchronize( \&time, wait => 0 ) },
        sub { $mq->lock('named'); return },
        sub { my $counted  = $mq->lock( 'named', limit => 0 ) },
        sub { my $brief    = $mq->lock( 'named', ttl   => 0 ) },
        sub { my $mistyped = $mq->lock( 'named', tll   => 1 ) },
        sub { my $odd      = $mq->lock( 'named', 'wait' ) },
        sub { $other->acquire( wait => 'soon' ) },
        sub { $other->synchronize('code') },
        sub { $lock->extend(-1) },
    );
    like death_of($_), qr/[(]lock[ ]'named'[)]/x,                  'a mistake' for @mistakes;
    unlike death_of( sub { $mq->recv_wait('soon') } ), qr/named/x, 'and no later error';
    $server->stop;
    for my $method (qw(extend fence force_release held owner release acquire)) {
        like death_of( sub { $lock->$method } ), qr/\Acache[ ]error.*[(]lock[ ]'named'[)]/x,
            $method;
    }
    $server->start;
};

done_testing;
