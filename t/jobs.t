use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(drain memcached_or_skip name now reap spawn take_ticket warnings_of);
use TestProxy;
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();

sub queues {
    my (@options) = @_;
    my $name = name();
    return map { MemQueue->new( $name, $server->address, {@options} ) } 1 .. 2;
}

sub abandon {
    my ($mq) = @_;
    return reap spawn sub { $mq->reserve( ttl => 0.1, wait => 10 )->attempts };
}

subtest 'reserve and done' => sub {
    my ( $mq, $other ) = queues();
    is $mq->reserve, undef, 'no job';
    $mq->send_many( 'text', { deep => 1 } );
    my @jobs = ( $mq->reserve, $other->reserve );
    is_deeply [ map { [ $_->body, $_->attempts ] } @jobs ],
        [ [ 'text', 1 ], [ { deep => 1 }, 1 ] ], 'in order';
    is_deeply [ @{ $other->stats }{qw(length reserved)} ], [ 0, 2 ], 'stats';
    is $other->reserve, undef, 'each is handed out once';
    ok $jobs[0]->extend(5) && $jobs[0]->done, 'extend and done';
    ok !$jobs[0]->done && !$jobs[0]->retry && !$jobs[0]->extend(1), 'and no more';

    ok $jobs[1]->retry, 'retry';
    my $again = $mq->reserve( wait => 10 );
    is $again->attempts, 2, 'hands it out again';
    ok !$jobs[1]->done && $again->done, 'to be finished by the new worker';
    is $server->statistic('curr_items'), 3, 'only the counters and the ledger remain';
};

subtest 'history' => sub {
    my ($mq) = queues();
    $server->put( take_ticket( $server, $mq ), "old $_" ) for 1 .. 5;
    $server->ask("incr $mq->{tail} 3");    # as a receiver that deletes nothing would
    is $mq->recv, 'old 4', 'recv';
    my $job = $mq->reserve;
    is $job->body, 'old 5', 'reserve goes on from there';
    $job->done;
    is $mq->reserve( wait => 1.2 ), undef, 'and nothing old runs again';
};

subtest 'holes and broken messages' => sub {
    my ($mq) = queues();
    take_ticket( $server, $mq );
    $server->put( take_ticket( $server, $mq ), 'junk', 1 );
    $mq->send('sound');
    my @warnings = warnings_of sub { is $mq->reserve->body, 'sound', 'are passed over' };
    is scalar @warnings, 2, 'with a warning each';
    is_deeply $mq->stats, { length => 0, skipped => 1, reserved => 1, failed => 1 }, 'and counted';
    is $mq->failed_queue->recv, 'junk', 'the bytes are kept';
};

subtest 'retry uses up the attempts' => sub {
    my ($mq) = queues( max_attempts => 3 );
    $mq->send( { hopeless => 1 } );
    my @attempts;
    while ( my $job = $mq->reserve ) {
        push @attempts, $job->attempts;
        $job->retry;
    }
    is_deeply \@attempts,                               [ 1 .. 3 ], 'three of them';
    is_deeply [ @{ $mq->stats }{qw(reserved failed)} ], [ 0, 1 ],   'then it has failed';
    is_deeply drain( $mq->failed_queue ), [ { hopeless => 1 } ],    'with its body whole';
};

# Each of these waits for leases to run out, so they run side by side.
my %slow = (
    'a dead worker, and no new job' => [
        [ 'orphan', 2 ],
        sub {
            my ( $mq, $other ) = queues();
            $mq->send('orphan');
            abandon($mq);
            my $job = $other->reserve( wait => 8 );
            return [ $job->body, $job->attempts ];
        }
    ],
    'workers that each try only once' => [
        ['orphan'],
        sub {
            my ( $mq, $other ) = queues();
            $mq->send('orphan');
            abandon($mq);
            sleep 3.2;
            return [ $other->reserve( wait => 0.1 )->body ];
        }
    ],
    'a late worker whose job has passed on' => [
        [ 0, 0, 0, 1 ],
        sub {
            my ( $mq, $other ) = queues();
            $mq->send_many( 1 .. 3 );
            my @late  = map { $mq->reserve( ttl => 0.1 ) } 1 .. 3;
            my @taken = map { $other->reserve( wait => 8 ) } 1 .. 3;
            my @ours  = ( $late[0]->done, $late[1]->retry, $late[2]->extend(1) );
            return [ map { 0 + !!$_ } @ours, 3 == grep { $_->done } @taken ];
        }
    ],
    'a late worker whose job nobody took' => [
        [ 1, 0 ],
        sub {
            my ($mq) = queues();
            $mq->send('slow');
            my $job = $mq->reserve( ttl => 0.1 );
            sleep 3.2;
            return [ 0 + $job->done, $mq->stats->{reserved} ];
        }
    ],
    'an extended job' => [
        [undef],
        sub {
            my ( $mq, $other ) = queues();
            $mq->send('long');
            $mq->reserve( ttl => 0.1 )->extend(60);
            return [ $other->reserve( wait => 4 ) ];
        }
    ],
    'a job that is held back' => [
        [ 'second', 'first', 1 ],
        sub {
            my ($mq) = queues();
            $mq->send_many(qw(first second));
            my $start = now();
            $mq->reserve->retry( after => 1.5 );
            return [ ( map { $mq->reserve( wait => 8 )->body } 1 .. 2 ), now() - $start >= 1.5 ];
        }
    ],
    'a job that kills its workers' => [
        [ 1, 2, 'poison' ],
        sub {
            my ($mq) = queues( max_attempts => 2 );
            $mq->send('poison');
            my @attempts = map { abandon($mq) } 1 .. 2;
            for ( 1 .. 40 ) {
                last if $mq->reserve( wait => 0.2 ) || $mq->stats->{failed};
            }
            return [ @attempts, $mq->failed_queue->recv ];
        }
    ],
    'a job whose claim got no reply' => [
        [1],
        sub {
            my $proxy = TestProxy->new($server);
            my $mq    = MemQueue->new( name(), $proxy->address, { max_attempts => 1 } );
            $mq->send('unseen');
            $proxy->lose_reply_to('^incr.*_tail');
            return [ $mq->reserve( wait => 8 )->attempts ];
        }
    ],
    'a late worker, and the same number on a restarted server' => [
        [ 0, 'new' ],
        sub {
            my $own  = TestServer->new;
            my $fill = sub {
                $own->put( "MEMQUEUE_q$_->[0]", $_->[1] )
                    for [ '_head', 1 ], [ '_tail', 0 ], [ 1, @_ ];
            };
            $fill->('old');
            my $mq  = MemQueue->new( 'q', $own->address );
            my $job = $mq->reserve;
            $own->restart;
            $fill->('new');
            return [ 0 + $job->done, $mq->recv ];
        }
    ],
    'a job that is taken right after a flush' => [
        ['after'],
        sub {
            my $own = TestServer->new;
            my ( $mq, $sender ) = map { MemQueue->new( 'q', $own->address ) } 1 .. 2;
            $mq->reserve;
            $own->ask('flush_all');
            $sender->send('after');
            $mq->reserve( ttl => 0.1 );
            return [ $sender->reserve( wait => 8 )->body ];
        }
    ],
);
my %child;
for my $case ( sort keys %slow ) {
    name() for 1 .. 10;    # the child's names
    $child{$case} = spawn $slow{$case}[1];
}
is_deeply reap( $child{$_} ), $slow{$_}[0], $_ for sort keys %slow;

done_testing;
