# The calls on jobs. t/jobs-recovery.t has what happens when workers or keys are lost.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain eventually memcached_or_skip name now take_ticket warnings_of);
use TestProxy;

my $server = memcached_or_skip();

sub queues {
    my (@options) = @_;
    my $name = name();
    return map { MemQueue->new( $name, $server->address, {@options} ) } 1 .. 2;
}

sub bodies {
    my (@jobs) = @_;
    return [ map { $_->body } @jobs ];
}

subtest 'reserve and done' => sub {
    my ( $mq, $other ) = queues();
    is $mq->reserve, undef, 'no job';
    $mq->send_many( 'text', { deep => 1 } );
    my @jobs = ( $mq->reserve, $other->reserve );
    is_deeply [ map { [ $_->body, $_->attempts ] } @jobs ],
        [ [ 'text', 1 ], [ { deep => 1 }, 1 ] ], 'in order';
    is_deeply [ map { "$_" } $mq, $other ], [ map { q{} . $_->queue } @jobs ], 'queue';
    isnt $jobs[0]->id, $jobs[1]->id, 'ids differ';
    is_deeply [ @{ $other->stats }{qw(length reserved)} ], [ 0, 2 ], 'stats';
    is $other->reserve, undef, 'each is handed out once';
    ok $jobs[0]->extend(5) && $jobs[0]->done, 'extend and done';
    ok !$jobs[0]->$_, "and no $_ after that" for qw(done retry postpone fail extend);

    ok $jobs[1]->retry, 'retry';
    my $again = $mq->reserve;
    is_deeply [ $again->attempts, $again->id ], [ 2, $jobs[1]->id ], 'hands it out again';
    ok !$jobs[1]->done && $again->done, 'to be finished by the new worker';
    is $mq->stats->{reserved}, 0, 'none is left';
};

for my $packed ( 0, 1 ) {
    subtest "batches, with packed => $packed" => sub {
        my ( $mq, $other ) = queues( packed => $packed );
        is_deeply [ $mq->reserve_many(5) ], [], 'no jobs';
        $mq->send_many( 1 .. 700 );
        is_deeply [ $mq->reserve_many(0) ], [], 'none wanted';
        my @jobs = ( $mq->reserve_many(3), $other->reserve, $other->reserve_many(300) );
        is $mq->recv, 305, 'a receiver beside them';
        push @jobs, $mq->reserve_many(1000);
        is_deeply bodies(@jobs), [ 1 .. 304, 306 .. 700 ], 'in order, as many as there are';
        is $mq->stats->{reserved}, 699, 'are counted';

        ok $jobs[0]->done && $jobs[1]->retry, 'two end by themselves';
        is $mq->done_many( @jobs, $jobs[-1] ), 697, 'done_many counts each of the rest once';
        is $mq->done_many,                     0,   'and none of none';
        is_deeply bodies( $mq->reserve_many(5) ), [2], 'only the retry comes again';
    };
}

subtest 'reserve_many in scalar context' => sub {
    my ($mq) = queues();
    is scalar $mq->reserve_many(5), undef, 'no job';
    $mq->send_many( 1 .. 3 );
    is_deeply [ $mq->reserve_many(5)->body, $mq->length ], [ 1, 2 ], 'takes only one';
};

subtest 'done_many with something that is no job' => sub {
    my ($mq) = queues();
    $mq->send('kept');
    my $job = $mq->reserve;
    like death_of( sub { $mq->done_many( $job, 'text' ) } ), qr/not[ ]a[ ]MemQueue::Job/x, 'dies';
    ok $job->done, 'before it has finished any';
};

sub numbered_from_1 {
    my $name = name();
    $server->put( "MEMQUEUE_$name$_->[0]", $_->[1] )
        for [ '_head', 2 ], [ '_tail', 0 ], [ 1, 'one' ], [ 2, 'two' ];
    return MemQueue->new( $name, $server->address );
}

subtest 'a job ends in the queue that it came from' => sub {
    my ( $mq, $bystander ) = map { numbered_from_1() } 1 .. 2;
    my %first = map { $_ => $mq->{$_} } qw(name head tail);
    my @jobs  = $mq->reserve_many(2);
    @{$mq}{qw(name head tail)} = @{$bystander}{qw(name head tail)};
    ok $jobs[0]->done && $jobs[1]->retry, 'after its object got another name';
    is_deeply drain($mq), [qw(one two)], 'the other queue is whole';
    @{$mq}{ keys %first } = values %first;
    is_deeply bodies( $mq->reserve_many(2) ), ['two'], 'and its own has the retry';
};

subtest 'holes and broken messages' => sub {
    my ($mq) = queues();
    take_ticket( $server, $mq );
    $server->put( take_ticket( $server, $mq ), 'junk', 1 );
    $mq->send('sound');
    my @warnings = warnings_of sub { is $mq->reserve->body, 'sound', 'are passed over' };
    is scalar @warnings, 2, 'with a warning each';
    is_deeply [ @{ $mq->stats }{qw(length skipped reserved failed)} ], [ 0, 1, 1, 1 ],
        'and counted';
    like( ( $mq->failures(1) )[0]{error}, qr/cannot[ ]be[ ]decoded/x, 'the reason is kept' );
    is $mq->failed_queue->recv, 'junk', 'and so are the bytes';
};

subtest 'retry uses up the attempts, and postpone none' => sub {
    my ($mq) = queues( max_attempts => 3 );
    $mq->send( { hopeless => 1 } );
    my ( @attempts, $id );
    while ( my $job = $mq->reserve ) {
        push @attempts, $job->attempts;
        $id = $job->id;
        @attempts % 2 ? $job->postpone(0) : $job->retry( error => "try @attempts" );
    }
    is_deeply \@attempts, [ 1, 1, 2, 2, 3, 3 ], 'three of them';
    is_deeply [ @{ $mq->stats }{qw(reserved failed)} ], [ 0, 1 ], 'then it has failed';
    is_deeply [ @{ ( $mq->failures(1) )[0] }{qw(id body attempts error)} ],
        [ $id, { hopeless => 1 }, 3, 'try 1 1 2 2 3 3' ], 'with its last error';
};

subtest 'fail' => sub {
    my ($mq) = queues();
    $mq->send_many(qw(explained silent));
    my @jobs = $mq->reserve_many(2);
    ok $jobs[0]->fail('no such user') && $jobs[1]->fail, 'is true';
    is_deeply [ map { [ @{$_}{qw(id body attempts error)} ] } $mq->failures(5) ],
        [
        [ $jobs[0]->id, 'explained', 1, 'no such user' ],
        [ $jobs[1]->id, 'silent',    1, 'its worker gave no reason' ]
        ],
        'each has a reason';
    is $mq->reserve, undef, 'and does not come again';
};

subtest 'jobs that wait' => sub {
    my ( $mq, $other ) = queues();
    my $count = 300;    # several pages of the ledger
    $mq->send_many( 1 .. $count );
    srand 1;
    my %due;
    for my $job ( $mq->reserve_many($count) ) {
        my $after = 0.5 + rand 1;
        $due{ $job->body } = now() + $after;
        $job->body % 2 ? $job->retry( after => $after ) : $job->postpone($after);
    }
    $mq->send('fresh');
    my @early;
    while ( %due && ( my $job = $other->reserve( wait => 10 ) ) ) {
        my $due = delete $due{ $job->body } // 0;
        push @early, $job->body if now() < $due;
        $job->done;
    }
    is_deeply [ \%due, \@early ], [ {}, [] ], 'all came, and none early';
    is_deeply [ @{ $mq->stats }{qw(reserved skipped)} ], [ 0, 0 ], 'none is left or lost';
};

subtest 'jobs that keep failing take turns with new ones' => sub {
    my ($mq) = queues( max_attempts => 1000 );
    my $name = $mq->{name} =~ s/\AMEMQUEUE_//rx;
    $mq->send_many( ('bad') x 50 );
    $_->retry for $mq->reserve_many(50);
    my %worker = (
        'one worker'             => sub { $mq },
        'a new worker each time' =>
            sub { MemQueue->new( $name, $server->address, { max_attempts => 1000 } ) },
    );
    for my $case ( sort keys %worker ) {
        $mq->send_many( ('fresh') x 5 );
        my %runs;
        for ( 1 .. 10 ) {
            my $job = $worker{$case}->()->reserve;
            $runs{ $job->body }++;
            $job->body eq 'bad' ? $job->retry : $job->done;
        }
        is_deeply \%runs, { bad => 5, fresh => 5 }, $case;
    }
};

sub keys_read {
    my ($code) = @_;
    my $before = $server->statistic('cmd_get');
    $code->();
    return $server->statistic('cmd_get') - $before;
}

subtest 'the cost does not grow with the queue' => sub {
    my ( $mq, $other ) = queues();
    my $name = $mq->{name} =~ s/\AMEMQUEUE_//rx;
    $mq->send_many( 1 .. 20_000 );
    $mq->reserve->done;
    $other->recv_many(17_000);
    cmp_ok keys_read( sub { $other->stats } ), '<', 50, 'stats, after a reserve and many recvs';

    my $one_each = sub { MemQueue->new( $name, $server->address )->reserve->done for 1 .. 100 };
    cmp_ok keys_read($one_each), '<', 100 * 40, 'a new worker for each job';

    $_->retry( after => 600 ) for $mq->reserve_many(5000);
    is $mq->stats->{reserved}, 2899, 'jobs that wait';
    $mq->reserve( wait => 2.5 );    # by which time the receipts have been read
    cmp_ok keys_read( sub { $other->reserve for 1 .. 10 } ), '<', 200,
        'cost an idle worker nothing';
};

subtest 'round trips' => sub {
    my $proxy = TestProxy->new($server);
    my $mq    = MemQueue->new( name(), $proxy->address );
    $mq->send_many( 1 .. 1501 );
    $mq->reserve->done;

    # Each second adds a few, to keep the ledger.
    my $surplus = sub {
        my ( $code, $start ) = ( @_, now() );
        return $proxy->round_trips($code) - 15 - 30 * ( now() - $start );
    };
    cmp_ok $surplus->( sub { $mq->done_many( $mq->reserve_many(100) ) for 1 .. 10 } ), '<', 10 * 3,
        'three for a batch';
    my $work = sub {
        $mq->work( sub { 1 }, max_idle => 0 );
    };
    cmp_ok $surplus->($work), '<', 500 * 2, 'two at most in work';
};

subtest 'work on quick jobs, which claims ahead' => sub {
    my ( $mq, $other ) = queues();
    $mq->send_many( 1 .. 2000 );
    my @ran;
    $mq->work( sub { push @ran, $_[0]->body }, max_jobs => 301 );
    is_deeply [ @{ $other->stats }{qw(length reserved)} ], [ 1699, 0 ], 'claims none past max_jobs';

    local $SIG{TERM} = sub { };
    $mq->work( sub { kill 'TERM', $$ if push( @ran, $_[0]->body ) % 203 == 0 } ) for 1 .. 4;
    my $stats = $other->stats;
    is $stats->{length} + $stats->{reserved}, 2000 - @ran, 'leaves the rest when it is stopped';
    my @rest = $other->reserve_many(2000);
    is_deeply [ sort { $a <=> $b } @ran, @{ bodies(@rest) } ], [ 1 .. 2000 ], 'for the next worker';
    is_deeply [ grep { $_->attempts != 1 } @rest ],            [], 'with all their attempts';
};

subtest 'packed jobs, where no plain message fits any more' => sub {
    my $own = TestServer->new(qw(-m 2 -M));
    my $mq  = MemQueue->new( 'q', $own->address, { packed => 1 } );
    my $pad = 'x' x 3000;
    $mq->send_many( map { "$_$pad" } 101 .. 120 );
    my $sent = 20;
    $sent++ while $mq->send("999$pad");
    my ( $ran, $refusals ) = ( 0, 0 );
    eventually sub {
        my @jobs = eval { $mq->reserve_many(20) };
        $refusals++ if $@;
        $ran += $mq->done_many(@jobs);
        $ran == $sent;
    };
    ok $refusals, 'cannot start at first';
    is $ran, $sent, 'but run once the later jobs have made room';
};

subtest 'delete_queue' => sub {
    my $own = TestServer->new;
    my $mq  = MemQueue->new( 'q', $own->address );
    $mq->send_many( 1 .. 400 );
    my @jobs = $mq->reserve_many(300);
    $_->retry( after => 600 ) for @jobs[ 0 .. 199 ];
    $_->fail for @jobs[ 200 .. 209 ];
    $mq->failed_queue->reserve;
    $mq->delete_queue;
    my $expiry = $own->expiries;
    is_deeply [ grep { $expiry->{$_} < 0 } keys %{$expiry} ], [],
        'leaves no key that would not expire';
    is_deeply [ @{ $mq->stats }{qw(length reserved failed)} ], [ 0, 0, 0 ], 'and no job';
};

done_testing;
