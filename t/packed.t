# Packs hold many messages in one item, and change nothing else about a queue.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use List::Util qw(min);
use MemQueue;
use Test::More;
use TestKeys qw(lasting_keys listable_server);
use TestKit  qw(death_of drain name reap spawn warnings_of);
use TestProxy;
use version ();

my $server = listable_server();

# How many packs and plain messages of this queue the servers hold.
sub items_on {
    my ( $name, @servers ) = @_;
    return scalar grep { /MEMQUEUE_$name:?\d+\z/x } lasting_keys(@servers);
}

subtest 'one item holds a batch, and goes with its last message' => sub {
    my $name     = name();
    my $sender   = MemQueue->new( $name, $server->address, { packed => 1 } );
    my $receiver = MemQueue->new( $name, $server->address );
    my @messages = ( 1 .. 97, q{}, "\x{263a}", { key => [1] } );
    $sender->send_many(@messages);
    is items_on( $name, $server ), 1,   'one item';
    is $receiver->length,          100, 'length';
    is_deeply [ $receiver->recv_many(3) ], [ 1 .. 3 ], 'a part';
    is_deeply [ MemQueue->new( $name, $server->address )->peek(2) ], [ 4, 5 ],
        'a new object finds the middle';
    is_deeply drain($receiver), [ @messages[ 3 .. 99 ] ], 'the rest, as they were sent';
    undef $receiver;
    is items_on( $name, $server ), 0, 'nothing is left';
};

# Senders of both kinds and several receivers take turns at random, and a list says what is right.
sub follows_a_list {
    my ( $seed, @servers ) = @_;
    srand $seed;
    my $name   = name();
    my @queues = map {
        MemQueue->new( $name, [ map { $_->address } @servers ], { packed => $_ % 3 } )
    } 0 .. 3;
    my ( $number, @waiting, @got, @expected ) = (0);
    my $size  = sub { ( 1, 15, 16, 17, 100, 1 + int rand 1500 )[ rand 6 ] };
    my @steps = (
        sub {
            my $padding = 'x' x ( 0, 50, 2000 )[ rand 3 ];
            my @batch   = map { ++$number . $padding } 1 .. $size->();
            $_[0]->send_many(@batch);
            push @waiting, @batch;
        },
        sub {
            my $count = $size->();
            push @got, $_[0]->recv_many($count);
            push @expected, splice @waiting, 0, $count;
        },
        sub {
            push @got,      map { $_[0]->recv } 1 .. 20;
            push @expected, map { shift(@waiting) // 'empty' } 1 .. 20;
        },
        sub {
            push @got,      $_[0]->length,   $_[0]->peek(40);
            push @expected, scalar @waiting, @waiting[ 0 .. min( @waiting - 1, 39 ) ];
        },
    );
    $steps[ rand @steps ]->( $queues[ rand @queues ] ) for 1 .. 150;
    ok eq_array( \@got, \@expected ), "seed $seed: every call gave what the list did";
    is $queues[0]->clear, scalar @waiting, 'clear drops the rest';
    @queues = ();
    is items_on( $name, @servers ), 0, 'and no pack stays';
    return;
}

follows_a_list( $_, $server ) for 1 .. 2;
follows_a_list( 3, $server, listable_server(), listable_server() );

subtest 'receivers at once' => sub {
    my $name = name();
    my $mq   = MemQueue->new( $name, $server->address, { packed => 1 } );
    $mq->send_many( 1 .. 6000 );
    my $take_all = sub {
        my ($max) = @_;
        return spawn sub {
            my @got;
            while ( my @batch = $mq->recv_many($max) ) { push @got, @batch }
            undef $mq;
            return \@got;
        };
    };
    my @children = map { $take_all->($_) } 1, 7, 100, 1000;
    ok eq_array( [ sort { $a <=> $b } map { @{ reap $_ } } @children ], [ 1 .. 6000 ] ),
        'get each message once';
    is items_on( $name, $server ), 0, 'and leave no pack';
};

subtest 'jobs' => sub {
    my $mq = MemQueue->new( name(), $server->address, { packed => 1 } );
    $mq->send_many( 1 .. 40 );
    my $first = $mq->reserve;
    is_deeply [ $first->body, $mq->recv_many(9) ], [ 1 .. 10 ], 'come from packs too';
    $first->retry;
    my @bodies = map { $_->done && $_->body } map { $mq->reserve( wait => 10 ) } 1 .. 31;
    is_deeply [ sort { $a <=> $b } @bodies ], [ 1, 11 .. 40 ], 'and can be retried';
};

subtest 'a lost tail' => sub {
    my $name = name();
    my $mq   = MemQueue->new( $name, $server->address, { packed => 1 } );
    $mq->send_many( 1 .. 100 );
    my $receiver = MemQueue->new( $name, $server->address );
    $receiver->recv;
    $server->ask("incr $mq->{tail} 9");    # as a receiver does that then dies
    $receiver->recv_many(50);
    $server->ask("delete $mq->{tail}");
    warnings_of sub {
        is_deeply drain( MemQueue->new( $name, $server->address ) ), [ 61 .. 100 ],
            'brings nothing back that was taken';
    };
};

subtest 'counters that are lost with many packs in a row' => sub {
    for my $counters ( ['tail'], ['head'], [qw(head tail)] ) {
        my $own = listable_server();
        my $mq  = MemQueue->new( 'q', $own->address, { packed => 1 } );
        $mq->send_many( 1 .. 12 * 1024 );
        my @packs = sort grep { /\AMQ:pack:/x } lasting_keys($own);
        $own->ask("delete $_") for @packs[ 1 .. 10 ], @{$mq}{ @{$counters} };
        my @got;
        warnings_of sub { @got = MemQueue->new( 'q', $own->address )->recv_many(1e6) };
        is scalar @got, 2 * 1024, "@{$counters}: the other packs are found";
    }
};

subtest 'a full server' => sub {
    my $full = TestServer->new(qw(-m 4 -M));
    my $mq   = MemQueue->new( name(), $full->address, { packed => 1 } );
    my @all  = map { sprintf '%0200d', $_ } 1 .. 40_000;
    like death_of( sub { $mq->send_many(@all) } ), qr/full/x, 'refuses';
    my @got;
    while ( my @batch = $mq->recv_many(77) ) { push @got, @batch }
    ok eq_array( [ sort @got, $mq->unsent ], \@all ), 'and can be drained in parts';
};

subtest 'servers that take less' => sub {

    # Since 1.6.24 the chunk size is in kilobytes.
    my ($release) = $server->ask('version') =~ /(\d+[.]\d+[.]\d+)/x;
    my $chunk = version->parse("v$release") >= version->parse('v1.6.24') ? 8 : 8192;
    for my $arguments ( ['-C'], [ qw(-I 16k -o), "slab_chunk_max=$chunk" ] ) {
        my $lesser = TestServer->new( @{$arguments} );
        my $mq     = MemQueue->new( name(), $lesser->address, { packed => 1 } );
        my @sent   = map { $_ . 'x' x 100 } 1 .. 3000;
        $mq->send_many(@sent);
        ok eq_array( [ map { $mq->recv_many(30) } 1 .. 100 ], \@sent ), "@{$arguments}";
    }
};

subtest 'a pack whose sender is overtaken' => sub {
    my $proxy  = TestProxy->new($server);
    my $name   = name();
    my $mq     = MemQueue->new( $name, $server->address );
    my $sender = MemQueue->new( $name, $proxy->address, { packed => 1, select_timeout => 10 } );
    $proxy->delay( 1, 'MQ:pack' );
    my $child = spawn sub { $sender->send_many( 1 .. 20 ) };
    my @got;
    warnings_of sub { push @got, $mq->recv_wait(10) for 1 .. 20 };
    reap $child;
    is_deeply [ @got, @{ drain($mq) } ], [ 1 .. 20 ], 'is sent again, and delivered once';
    is $mq->stats->{skipped}, 20, 'from other slots';
};

done_testing;
