# Connections: who shares them, and what happens when they fail.
use 5.014;
use strict;
use warnings;

use Config;
use IO::Socket::INET;
use lib 't/lib';
use MemQueue;
use POSIX ();
use Test::More;
use TestKit qw(death_of drain eventually memcached_or_skip name reap spawn);
use TestProxy;

my $server = memcached_or_skip();

# Each look at the statistics is a connection too.
sub connections_opened_by {
    my ($code) = @_;
    my $before = $server->statistic('total_connections');
    $code->();
    return $server->statistic('total_connections') - $before - 1;
}

sub connections_to {
    my ($target) = @_;
    return $target->statistic('curr_connections') - 1;
}

sub use_all {
    my ( $address, @options ) = @_;
    my $mq = MemQueue->new( name(), $address, {@options} );
    $mq->send_many( 1 .. 3 );
    $mq->recv;
    MemQueue::Lock->new( name(), $address, {@options} )->acquire;
    MemQueue::Cell->new( name(), $address, {@options} )->set(1);
    return $mq;
}

subtest sharing => sub {
    use_all( $server->address );
    my @queues;
    my $make_many = sub {
        push @queues, MemQueue->new( name(), $server->address ) for 1 .. 1200;
        $_->send(1) for @queues;
    };
    is connections_opened_by($make_many), 0, 'new queues use the connection that is there';
    is connections_opened_by(
        sub { use_all( $server->address, namespace => 'other:', select_timeout => 9 ) } ),
        0, 'so do locks and cells, whatever their options';

    is connections_opened_by(
        sub {
            reap spawn sub { $queues[0]->length }
        }
        ),
        1,
        'a child has its own';
    is connections_opened_by( sub { $queues[0]->length } ), 0, q{and leaves its parent's open};
};

subtest 'the end of an object' => sub {
    my $mq = MemQueue->new( name(), $server->address );
    $mq->send($_) for 1 .. 3;
    my $slot = $mq->{name} . ( $server->item( $mq->{head} ) - 1 );
    $mq->recv for 1 .. 2;
    undef $mq;
    ok eventually( sub { !defined $server->item($slot) } ), 'sends the deletes that it had put off';
};

subtest 'unused connections' => sub {
    my $own = TestServer->new;
    MemQueue->new( name(), $own->address, { username => "user$_", password => 1 } )->send(1)
        for 1 .. 100;
    ok eventually( sub { connections_to($own) < 40 } ), 'are kept within a bound';
};

if ( $Config{useithreads} ) {
    require threads;
    my $own = TestServer->new;
    my $mq  = MemQueue->new( name(), $own->address );
    $mq->send(1);
    my $before = connections_to($own);
    threads->create( sub { $mq->send(2) } )->join for 1 .. 3;
    ok eventually( sub { connections_to($own) <= $before } ), q{a thread's connections end with it};
    is_deeply drain($mq), [ 1, 2, 2, 2 ], 'and the others work on';
}

subtest timeouts => sub {
    my $proxy = TestProxy->new($server);
    my ( $hasty, $patient ) =
        map { MemQueue->new( name(), $proxy->address, { select_timeout => $_ } ) } 0.2, 30;
    eventually(
        sub {
            return eval { $_->send(1) } // 0;
        }
    ) for $patient, $hasty;
    $proxy->latency(0.4);
    is $patient->length, 1, 'one object waits on a shared connection';
    like death_of( sub { $hasty->recv_wait(0) } ), qr/timed[ ]out/x, 'where another gives up';
};

subtest 'a server at its connection limit' => sub {
    my $busy = TestServer->new(qw(-c 64));
    my @crowd;
    while ( @crowd < 100 ) {
        push @crowd, IO::Socket::INET->new( $busy->address );
        local $SIG{PIPE} = 'IGNORE';
        print { $crowd[-1] } "get probe\r\n";
        last if ( readline( $crowd[-1] ) // q{} ) !~ /\AEND/x;
    }
    push @crowd, map { IO::Socket::INET->new( $busy->address ) } 1 .. 5;
    my $lock = MemQueue::Lock->new( 'l', $busy->address );
    like death_of( sub { $lock->acquire( wait => 0 ) } ), qr/too[ ]many[ ]open[ ]connections/x,
        'is named as the cause';
    @crowd = ();
    ok eventually(
        sub {
            return eval { $lock->acquire( wait => 0 ) } // 0;
        }
        ),
        'and is used once it has room';
};

subtest 'a namespace' => sub {
    my $proxy = TestProxy->new( $server, 'text' );
    $proxy->lose_request( '^ (?:gets?|set|add|cas|incr|delete) [ ] (?!app:)', times => 99 );
    use_all( $proxy->address, namespace => 'app:' );
    is $proxy->fired, 0, 'is before every key, for a proxy that routes by it';
    ok death_of( sub { MemQueue->new( name(), $proxy->address )->send(1) } ) && $proxy->heal,
        'which refuses any other';
};

subtest 'closed standard streams' => sub {
    my $own     = TestServer->new;
    my $program = sub {
        POSIX::close($_) for 0 .. 2;
        my $mq = MemQueue->new( name(), $own->address );
        $mq->send_many( 1, 2 );
        return [ grep { POSIX::write( $_, "\n", 1 ) } 0 .. 2 ];
    };
    is_deeply reap( spawn $program ), [],
        'do not become connections, where output would be commands';
};

done_testing;
