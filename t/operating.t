# Reading the failed queue, moving messages, and deleting a queue.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKeys qw(lasting_keys listable_server);
use TestKit qw(death_of drain eventually memcached_or_skip name reap spawn take_ticket warnings_of);
use TestProxy;

my $server = memcached_or_skip();
sub fresh { return MemQueue->new( $_[0] // name(), $server->address, $_[1] // {} ) }

subtest 'failures' => sub {
    my $mq = fresh();
    is_deeply [ $mq->failures ], [], 'none at first';
    $mq->send( { order => 7 } );
    my $job = $mq->reserve;
    warnings_of sub { $job->fail("no stock \x{2639}\n") };
    $server->put( take_ticket( $server, $mq ), 'junk', 1 );
    warnings_of sub { $mq->recv };
    $mq->failed_queue->send('by hand');

    my ( $failed, $broken, $unexplained ) = $mq->failures;
    cmp_ok abs( delete( $failed->{time} ) - time ), '<', 60, 'the time';
    is_deeply $failed,
        { id => $job->id, body => { order => 7 }, attempts => 1, error => "no stock \x{2639}\n" },
        'a job that failed';
    is_deeply [ @{$broken}{qw(id body)} ], [ $job->id + 1, 'junk' ], 'a broken message';
    like $broken->{error},      qr/Storable/x,    'with its cause';
    like $unexplained->{error}, qr/no[ ]reason/x, 'one that was sent there';
    is scalar $mq->failures(2), 2, 'a maximum';
    is $mq->stats->{failed},    3, 'all are still there';

    is $mq->retry_failed(1), 1, 'retry_failed';
    my $again = $mq->reserve;
    is_deeply [ $again->body, $again->attempts ], [ { order => 7 }, 1 ], 'starts afresh';
    my $items = $server->statistic('curr_items');
    is $mq->failed_queue->clear,         2,          'clearing the failed queue';
    is $server->statistic('curr_items'), $items - 3, 'deletes the reasons too';
};

subtest 'move_to' => sub {
    my $other = TestServer->new;
    for my $packed ( 0, 1 ) {
        my $from = fresh( undef, { packed => $packed } );
        my $to   = MemQueue->new( name(), $other->address );
        $from->send_many( 1 .. 500, ['last'] );
        take_ticket( $server, $from, 3 );
        $from->send('behind a hole');
        is $from->move_to( $to, $_ ), $_, "$_ messages" for 0, 10;
        warnings_of sub { is $from->move_to($to), 492, 'the rest' };
        is_deeply [ $from->length, drain($to) ], [ 0, [ 1 .. 500, ['last'], 'behind a hole' ] ],
            'in order, and as they were';
    }
    my $mq = fresh();
    $mq->send_many( 1 .. 5 );
    like death_of( sub { $mq->move_to($mq) } ), qr/to[ ]itself/x, 'the target is another queue';
    my ( $watcher, $target ) = ( fresh( substr( $mq->{name}, 9 ), { readonly => 1 } ), fresh() );
    like death_of( sub { $watcher->move_to($target) } ), qr/readonly/x, 'a readonly source dies';
    is $target->length, 0, 'before it copies';
    like death_of( sub { $mq->move_to('name') } ), qr/MemQueue/x, 'the target is an object';
};

subtest 'a move that is refused' => sub {
    my ( $from, $to ) = ( fresh(), fresh( undef, { max_messages => 20 } ) );
    $from->send_many( 1 .. 50 );
    like death_of( sub { $from->move_to($to) } ), qr/queue[ ]is[ ]full/x, 'dies';
    is_deeply [ drain($to), drain($from) ], [ [ 1 .. 20 ], [ 21 .. 50 ] ], 'and loses nothing';
};

subtest 'a mover that is killed' => sub {
    my $proxy = TestProxy->new($server);
    for my $request ( '^incr.*_head', '^cas.*_tail', '^delete' ) {
        my @names = ( name(), name() );
        my ( $from, $to ) = map { fresh($_) } @names;
        $from->send_many( 1 .. 200 );
        $proxy->lose_request( $request, skip => 3, silent => 1 );
        my $child = spawn sub {
            my @queues =
                map { MemQueue->new( $_, $proxy->address, { select_timeout => 60 } ) } @names;
            $queues[0]->move_to( $queues[1] );
        };
        ok eventually( sub { $proxy->fired } ), "at $request";
        reap $child, 'KILL';
        $proxy->heal;
        my %seen = map { $_ => 1 } map { @{ drain($_) } } $from, $to;
        is scalar keys %seen, 200, 'loses none';
    }
};

subtest 'a move over a bad network' => sub {
    my $proxy = TestProxy->new($server);
    for my $fault (qw(lose_request lose_reply_to)) {
        my ( $name, $to ) = ( name(), fresh() );
        my $from = MemQueue->new( $name, $proxy->address );
        $from->send_many( 1 .. 200 );
        $proxy->$fault( '^cas.*_tail', skip => 3 );
        is $from->move_to($to), 200, "goes on after $fault";
        is_deeply drain($to), [ 1 .. 200 ], 'and moves each message once';
    }

    my ( $from, $name, $other ) = ( fresh(), name(), TestServer->new );
    my $to = MemQueue->new( $name, [ $other->address, $proxy->address ], { select_timeout => 60 } );
    $from->send_many( 1 .. 500 );
    $proxy->delay( 1.5, '\A\x80\x01', skip => 2 );    # a pipeline of binary sets
    my $mover = spawn sub { $from->move_to($to) };
    my @got;
    warnings_of sub {
        eventually sub { push( @got, $to->recv_many(500) ) >= 500 }, 30;
    };
    reap $mover;
    is_deeply [ sort { $a <=> $b } @got, @{ drain($to) } ], [ 1 .. 500 ],
        'also if a receiver overtakes it on one server';
};

subtest 'a mover that meets a receiver' => sub {
    my $proxy = TestProxy->new($server);
    my $name  = name();
    my ( $rival, $to ) = ( fresh($name), fresh() );
    $rival->send_many( 1 .. 200 );
    $proxy->delay( 2, '^cas.*_tail', skip => 5 );
    my $mover = spawn sub {
        my $from = MemQueue->new( $name, $proxy->address, { select_timeout => 60 } );
        return join q{}, warnings_of sub { $from->move_to($to) };
    };
    eventually sub { $proxy->fired };
    my $taken = $rival->recv;
    like reap($mover), qr/may[ ]arrive[ ]twice/x, 'warns';
    is_deeply [ grep { $_ != $taken } @{ drain($to) } ], [ grep { $_ != $taken } 1 .. 200 ],
        'and moves each of the others once';
};

subtest 'delete_queue' => sub {
    my @servers = map { listable_server() } 1 .. 2;
    my $mq      = MemQueue->new( name(), [ map { $_->address } @servers ], { packed => 1 } );
    $mq->send_many( 1 .. 1000 );
    $mq->send($_) for 1 .. 300;
    $mq->send( 'later', delay => 60 );
    $mq->recv for 1 .. 20;
    my @jobs = map { $mq->reserve } 1 .. 3;
    warnings_of sub { $jobs[0]->fail('why') };
    $jobs[1]->retry( after => 60 );
    cmp_ok scalar( lasting_keys(@servers) ), '>', 300, 'a queue in use';
    $mq->delete_queue;
    is_deeply [ lasting_keys(@servers) ],                [], 'leaves no key that would not expire';
    is_deeply [ warnings_of sub { $mq->send('anew') } ], [], 'the object can start again';
    is_deeply drain($mq),                                ['anew'], 'with an empty queue';
};

done_testing;
