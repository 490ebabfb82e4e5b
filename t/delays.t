# Messages that join the queue later.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKeys qw(lasting_keys listable_server);
use TestKit  qw(death_of drain eventually name now reap spawn warnings_of);
use TestProxy;
use Time::HiRes qw(sleep);

my $server = listable_server();
sub fresh { return MemQueue->new( $_[0] // name(), $server->address ) }

subtest 'in the order of their time, and never early' => sub {
    my $name  = name();
    my $mq    = fresh($name);
    my $start = now();
    ok $mq->send( [$_], delay => $_ ), "a delay of $_" for 0.9, 0.3, 0, 0.6;
    is_deeply [ @{ $mq->stats }{qw(length delayed)} ], [ 1, 3 ], 'stats';
    my $receiver = fresh($name);
    for my $delay ( 0, 0.3, 0.6 ) {
        is_deeply $receiver->recv_wait(10), [$delay], "recv gets $delay";
        cmp_ok now() - $start, '>=', $delay, 'after its time';
    }
    my $job = $receiver->reserve( wait => 10 );
    is_deeply $job->body, [0.9], 'reserve gets one too';
    cmp_ok now() - $start, '>=', 0.9, 'after its time';
    is $server->item("MQ:delayed:$mq->{name}"), undef, 'the schedule goes with the last';
};

subtest 'any client brings them in' => sub {
    my %seen_by = (
        length => sub { $_[0]->length },
        peek   => sub { scalar( () = $_[0]->peek ) },
        recv   => sub { $_[0]->recv eq 'due' },
        send   => sub {
            $_[1]->send('next') && $server->item( $_[1]{head} ) - $server->item( $_[1]{tail} ) == 2;
        },
    );
    for my $method ( sort keys %seen_by ) {
        my $name   = name();
        my $sender = fresh($name);
        $sender->send( 'due', delay => 0.01 );
        sleep 0.02;
        is $seen_by{$method}->( fresh($name), $sender ), 1, $method;
    }
};

subtest 'many, and receivers at once' => sub {
    my $mq = fresh();
    $mq->send( "late $_", delay => 3600 )            for 1 .. 500;
    $mq->send( $_,        delay => 1 + $_ % 7 / 10 ) for 1 .. 1500;
    my @children = map {
        spawn sub {
            my @got;
            eventually sub { push @got, $mq->recv_many(50); $mq->stats->{delayed} == 500 }, 30;
            return [ @got, @{ drain($mq) } ];
        }
    } 1 .. 3;
    ok eq_array( [ sort { $a <=> $b } map { @{ reap $_ } } @children ], [ 1 .. 1500 ] ),
        'each arrives once';
    $mq->delete_queue;
    is_deeply [ grep { /\Q$mq->{name}\E/x } lasting_keys($server) ], [],
        'delete_queue deletes those that wait';
};

# Each of its changes to the schedule takes as long as dozens of the sender's.
subtest 'a distant receiver beside a busy sender' => sub {
    my $proxy = TestProxy->new($server);
    my $name  = name();
    my $mq    = fresh($name);
    $mq->send( 'due', delay => 0.01 );
    my $sender = spawn sub { $mq->send( 'later', delay => 3600 ) while 1 };
    eventually sub { length $server->item("MQ:delayed:$mq->{name}") > 500 };
    $proxy->latency(0.02);
    my $distant = MemQueue->new( $name, $proxy->address );
    is eval { $distant->recv_wait(20) } // $@, 'due', 'gets its turn';
    reap $sender, 'KILL';
};

subtest 'a mover that is cut off' => sub {
    my $proxy = TestProxy->new($server);
    my $name  = name();
    my $mq    = fresh($name);
    $mq->send( $_, delay => 0.2 ) for 1 .. 5;
    $proxy->lose_request( '^incr.*_head', silent => 1 );
    my $child = spawn
        sub { MemQueue->new( $name, $proxy->address, { select_timeout => 60 } )->recv_wait(60) };
    ok eventually( sub { $proxy->fired } ), 'had begun to move them';
    reap $child, 'KILL';
    is_deeply [ $mq->recv_many( 9, wait => 10 ) ], [ 1 .. 5 ], 'loses none';
};

subtest 'an evicted message' => sub {
    my $proxy = TestProxy->new($server);
    my $mq    = fresh();
    $mq->send( $_, delay => 0.2 ) for qw(evicted kept);
    my ($number) = ( split q{ }, $server->item("MQ:delayed:$mq->{name}") )[6];
    is $server->ask("delete MQ:later:$mq->{name}:$number"), 'DELETED', 'is gone';
    my @warnings = warnings_of sub { is $mq->recv_wait(10), 'kept', 'holds up no other' };
    like "@warnings", qr/skipped[ ]1[ ]/x, 'is warned of';
    is_deeply [ @{ $mq->stats }{qw(skipped delayed)} ], [ 1, 0 ], 'and counted';
};

subtest 'a lost schedule' => sub {
    my $mq = fresh();
    $mq->send( 'later', delay => 600 );
    $server->ask("delete MQ:delayed:$mq->{name}");
    like join( q{}, warnings_of sub { $mq->length } ), qr/lost[ ]the[ ]delayed/x, 'is warned of';
};

subtest 'a server that evicts them' => sub {
    my $small = TestServer->new(qw(-m 2));
    my $mq    = MemQueue->new( name(), $small->address );
    like join( q{}, warnings_of sub { $mq->send( 'x' x 10_000, delay => 600 ) for 1 .. 400 } ),
        qr/evicting/x, 'their sender is warned';
};

subtest 'a server that is full of them' => sub {
    my $full = TestServer->new(qw(-m 4 -M));
    my $mq   = MemQueue->new( name(), $full->address );
    my $sent = 0;
    $sent++ while $mq->send( 'x' x 100_000, delay => 0.5 );
    like $mq->error, qr/full/x, 'refuses more';
    my @got;
    warnings_of sub { push @got, $mq->recv_wait(10) for 1 .. $sent };
    ok eq_array( \@got, [ ( 'x' x 100_000 ) x $sent ] ), "and delivers all $sent";
};

subtest 'what is refused' => sub {
    my $mq = MemQueue->new( name(), $server->address, { max_messages => 2 } );
    like death_of( sub { $mq->send( 'x', delay => $_ ) } ), qr/delay/x, 'a bad delay'
        for -1, 'soon', undef, time;
    is_deeply [ map { 0 + $mq->send( 'x', { delay => 90 * 86_400 } ) } 1 .. 3 ], [ 1, 1, 0 ],
        'one past the cap';
    is $mq->length, 0, 'and those before it wait';
    like join( q{}, warnings_of sub { fresh()->send( 'x', dealy => 1 ) } ), qr/extra[ ]arguments/x,
        'another option only warns';

    my $without_cas = TestServer->new('-C');
    like death_of( sub { MemQueue->new( name(), $without_cas->address )->send( 'x', delay => 1 ) }
        ),
        qr/CAS/x, 'a delay where the server has no CAS';
};

done_testing;
