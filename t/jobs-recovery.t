# Jobs whose worker dies or is late, or of which the server loses a part.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(eventually memcached_or_skip name reap spawn warnings_of);
use TestProxy;
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();

sub queues {
    my (@options) = @_;
    my $name = name();
    return map { MemQueue->new( $name, $server->address, {@options} ) } 1 .. 2;
}

sub another {
    my ( $mq, $through ) = @_;
    return MemQueue->new( $mq->{name} =~ s/\AMEMQUEUE_//rx, ( $through // $server )->address );
}

sub abandon {
    my ($mq) = @_;
    return reap spawn sub { $mq->reserve( ttl => 0.1, wait => 10 )->attempts };
}

# The sorted bodies of the expected number of jobs, and of any more that come soon after them.
sub finish_all {
    my ( $mq, $expected ) = @_;
    my @bodies;
    while ( my $job = $mq->reserve( wait => @bodies < $expected ? 15 : 1.5 ) ) {
        push @bodies, $job->body;
        $job->done;
    }
    return [ sort { $a <=> $b } @bodies ];
}

sub die_claiming {
    my (@options) = @_;
    my ($mq)      = queues(@options);
    my $proxy     = TestProxy->new($server);
    $mq->send_many( 1 .. 20 );
    $proxy->lose_reply_to( '^incr.*_tail', silent => 1 );
    my $worker = spawn sub { another( $mq, $proxy )->reserve_many(5) };
    eventually sub { $mq->length == 15 };
    reap( $worker, 'KILL' );
    return finish_all( $mq, 20 );
}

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
    'workers that each try only once' => [
        ['orphan'],
        sub {
            my ($mq) = queues();
            $mq->send('orphan');
            abandon($mq);
            return [ eventually( sub { sleep 0.3; another($mq)->reserve } )->body ];
        }
    ],
    'a lease that was cut short' => [
        ['brief'],
        sub {
            my ( $mq, $other ) = queues();
            $mq->send('brief');
            my $job = $mq->reserve( ttl => 600 );
            $other->reserve( wait => 2.5 );
            $job->extend(0.1);
            return [ $other->reserve( wait => 8 )->body ];
        }
    ],
    'a job that kills its workers' => [
        [ 1, 2, 'poison', 2, 'the worker died or its lease ran out during attempt 2', 1 ],
        sub {
            my ($mq) = queues( max_attempts => 2 );
            $mq->send('poison');
            my @attempts = map { abandon($mq) } 1 .. 2;
            my @warnings = warnings_of sub {
                eventually sub { $mq->reserve( wait => 0.2 ) || $mq->stats->{failed} };
            };
            my ($failure) = $mq->failures(1);
            return [
                @attempts,
                @{$failure}{qw(body attempts error)},
                scalar grep { index( $_, "job $failure->{id} is given up" ) >= 0 } @warnings
            ];
        }
    ],
    'receivers that delete nothing, beside a worker' => [
        [ 1, 5, 9, 13, 17 ],
        sub {
            my ( $mq, $other ) = queues();
            $mq->send_many( 1 .. 20 );
            my @ran;
            while ( my $job = $mq->reserve( wait => @ran < 5 ? 0 : 4 ) ) {
                push @ran, $job->body;
                $job->done;
                $server->ask("incr $mq->{tail} 3");
            }
            return \@ran;
        }
    ],
    'the same after a worker that was killed during its job' => [
        [1],
        sub {
            my ($mq) = queues();
            $mq->send_many( 1 .. 20 );
            abandon($mq);
            $server->ask("incr $mq->{tail} 19");
            return finish_all( $mq, 1 );
        }
    ],
    'a worker that dies between its claim and its lease' =>
        [ [ 1 .. 20 ], sub { return die_claiming( packed => 0 ) } ],
    'the same with packed messages' => [ [ 1 .. 20 ], sub { return die_claiming( packed => 1 ) } ],
    'a claim that lands after its worker has gone' => [
        [ 1, 2 ],
        sub {
            my ($mq) = queues();
            my $proxy = TestProxy->new($server);
            $mq->send_many( 1, 2 );
            $proxy->delay( 3, '^incr.*_tail' );
            my $worker = spawn sub { another( $mq, $proxy )->reserve };
            eventually sub { $proxy->fired };
            reap( $worker, 'KILL' );
            $mq->send(3);
            $proxy->heal;
            return [ @{ finish_all( $mq, 3 ) }[ 0, 1 ] ];
        }
    ],
    'a done whose reply is lost' => [
        [ 1, 0 ],
        sub {
            my $proxy = TestProxy->new($server);
            my $mq    = MemQueue->new( name(), $proxy->address );
            $mq->send('once');
            my $job = $mq->reserve;
            $proxy->lose_reply_to('^delete.*MQ:job:');
            return [ 0 + $job->done, $mq->stats->{reserved} ];
        }
    ],
    'a record that is written late, after another retry' => [
        ['again'],
        sub {
            my ($mq) = queues();
            $mq->send('again');
            my $job = $mq->reserve;
            my $key = "MQ:attempts:$mq->{name}:" . $job->id;
            $job->retry;
            my $old_record = $server->item($key);
            $mq->reserve( ttl => 0.1 )->retry( after => 3 );
            $mq->reserve( ttl => 0.1, wait => 10 );
            $server->put( $key, $old_record );
            return [ $mq->reserve( wait => 10 )->body ];
        }
    ],
    'a lost ledger' => [
        [ 200, [ 1 .. 200 ], 1 ],
        sub {
            my ($mq) = queues();
            $mq->send_many( 1 .. 5000 );
            my @jobs = $mq->reserve_many( 200, ttl => 1 );
            $_->retry( after => 1 ) for @jobs[ 0 .. 99 ];
            $mq->recv_many(5000);
            $server->ask("delete MQ:sweep:$mq->{name}");
            my ( $counted, $ran ) = $mq->stats->{reserved};
            my @warnings = warnings_of sub { $ran = finish_all( another($mq), 200 ) };
            return [ $counted, $ran, scalar grep { /lost[ ]track/x } @warnings ];
        }
    ],
    'the same, with a job that was claimed and never started' => [
        [ 1 .. 3 ],
        sub {
            my ($mq) = queues();
            $mq->send_many( 1 .. 3 );
            my ( undef, $unstarted ) = map { $_->id } $mq->reserve_many( 3, ttl => 1 );
            $server->ask("delete MQ:$_:$mq->{name}:$unstarted") for qw(job attempts);
            $server->ask("delete MQ:sweep:$mq->{name}");
            my $ran;
            warnings_of sub { $ran = finish_all( another($mq), 3 ) };
            return $ran;
        }
    ],
    'the same, long after a reserve, beside receivers that delete nothing' => [
        [],
        sub {
            my ($mq) = queues();
            $mq->send_many( 0 .. 2000 );
            $mq->reserve->done;
            $server->ask("incr $mq->{tail} 2000");
            $server->ask("delete MQ:sweep:$mq->{name}");
            my $ran;
            warnings_of sub { $ran = finish_all( another($mq), 0 ) };
            return $ran;
        }
    ],
    'both counters and the ledger lost twice, with an old job open' => [
        [1],
        sub {
            my $name = name();
            $server->put( "MEMQUEUE_${name}_$_", 1_700_000_000_000_000 ) for qw(head tail);
            my $mq = MemQueue->new( $name, $server->address );
            my $lose =
                sub { $server->ask("delete $_") for @{$mq}{qw(head tail)}, "MQ:sweep:$mq->{name}" };
            $mq->send(0);
            $mq->reserve->postpone(3600);
            $lose->();
            my $ran;
            warnings_of sub {
                reap spawn
                    sub { my $next = another($mq); $next->send(1); $next->reserve( ttl => 1 )->id };
                $lose->();
                $ran = another($mq)->reserve( wait => 60 );
            };
            return [ $ran->body ];
        }
    ],
    'the lost delete of a pack' => [
        [ 1 .. 20 ],
        sub {
            my $proxy = TestProxy->new($server);
            my $mq    = MemQueue->new( name(), $proxy->address, { packed => 1 } );
            $mq->send_many( 1 .. 20 );
            $proxy->lose_request('^delete[ ]MQ:pack');
            my @jobs = $mq->reserve_many(20);
            $mq->done_many(@jobs);
            return [ map { $_->body } @jobs, $mq->reserve_many( 20, wait => 4 ) ];
        }
    ],
    'a lease that lands after its worker has taken it again' => [
        [1],
        sub {
            my $proxy = TestProxy->new($server);
            my $mq    = MemQueue->new( name(), $proxy->address );
            $mq->send('slow');
            $proxy->delay( 4, '^set[ ]MQ:job' );
            my $job = eventually sub {
                return eval { $mq->reserve } // 0;
            };
            $proxy->heal;
            return [ 0 + $job->extend ];
        }
    ],
    'a sweep whose reply is lost' => [
        ['due'],
        sub {
            my $proxy = TestProxy->new($server);
            my ($mq) = queues();
            $mq->send('due');
            my $job = $mq->reserve( ttl => 600 );
            $mq->reserve( wait => 4 );    # by which time its receipt has been read
            $job->retry;
            $proxy->lose_reply_to('^cas[ ]MQ:sweep');
            return [ another( $mq, $proxy )->reserve( wait => 20, ttl => 600 )->body ];
        }
    ],
    'a worker that dies claiming, and whose receipt was refused' => [
        [ 1, 2 ],
        sub {
            my $own = TestServer->new;
            my $mq  = MemQueue->new( 'q', $own->address );
            $mq->send_many( 1, 2 );
            reap spawn sub { $mq->reserve->id };
            my @traces = grep { /\AMQ:(?:receipt|job|attempts):/x } keys %{ $own->expiries };
            $own->ask("delete $_") for @traces;
            return finish_all( $mq, 2 );
        }
    ],
    'a lost tail, while jobs are running' => [
        [ [ 61 .. 100 ], 30, 0 ],
        sub {
            my ($mq) = queues();
            $mq->send_many( 1 .. 100 );
            my @jobs = $mq->reserve_many(60);
            $mq->done_many( @jobs[ 10 .. 39 ] );
            $server->ask("delete $mq->{tail}");
            my $ran;
            warnings_of sub { $ran = finish_all( another($mq), 40 ) };
            return [ $ran, $mq->done_many(@jobs), $mq->stats->{skipped} ];
        }
    ],
    'lost pages of the ledger' => [
        [ 1 .. 200 ],
        sub {
            my $own = TestServer->new;
            my $mq  = MemQueue->new( 'q', $own->address );
            $mq->send_many( 1 .. 200 );
            $_->retry( after => 3 ) for $mq->reserve_many(200);
            my @pages = grep { /\AMQ:sweep:\w+:/x } keys %{ $own->expiries };
            die "no pages\n" if !@pages;
            $own->ask("delete $_") for @pages;
            my $ran;
            warnings_of sub { $ran = finish_all( $mq, 200 ) };
            return $ran;
        }
    ],
    'the restart of the one server in three that has the ledger' => [
        [ 1, 'all that are stored' ],
        sub {
            my @own  = map { TestServer->new } 1 .. 3;
            my $open = sub {
                MemQueue->new( 'q', [ map { $_->address } @own ] );
            };
            my $mq = $open->();
            $mq->send_many( 1 .. 300 );
            my @jobs = $mq->reserve_many( 300, ttl => 1 );
            my ($lost) = grep { defined $_->item('MQ:sweep:MEMQUEUE_q') } @own;
            my @stored =
                map { $_->body } grep { !defined $lost->item( 'MEMQUEUE_q' . $_->id ) } @jobs;
            $lost->restart;
            my $ran;
            warnings_of sub { $ran = finish_all( $open->(), scalar @stored ) };
            return [ @stored > 100, "@{$ran}" eq "@stored" ? 'all that are stored' : "@{$ran}" ];
        }
    ],
    'jobs that are evicted while they wait' => [
        [ [100], 99, 1 ],
        sub {
            my ($mq) = queues();
            $mq->send_many( 1 .. 100 );
            my @jobs = $mq->reserve_many(100);
            $_->retry( after => 1 )                                    for @jobs;
            $server->ask( "delete $mq->{name}" . $_->id )              for @jobs[ 0 .. 98 ];
            $server->ask( "delete MQ:attempts:$mq->{name}:" . $_->id ) for @jobs[ 0 .. 49 ];
            my $ran;
            my @warnings = warnings_of sub { $ran = finish_all( $mq, 1 ) };
            return [ $ran, $mq->stats->{skipped}, @warnings > 0 ];
        }
    ],
    'what release 1.00 left behind' => [
        [ 6, [qw(abandoned:3 leased:2 new:1 recent:2 unleased:1 unswept:2 waiting:4)] ],
        sub {
            my $own   = TestServer->new;
            my $base  = 1_700_000_000_000_000;
            my %slots = (                        # body, attempts, and whether it has a lease
                1 => ['received'],
                2 => [ 'abandoned', 2 ],
                3 => [ 'leased',    1, 1 ],
                4 => [ 'waiting',   3, 1 ],
                5 => ['unleased'],
                6 => [ 'unswept', 1 ],
                7 => ['received'],
                8 => [ 'recent', 1, 1 ],
                9 => ['new'],
            );
            while ( my ( $number, $job ) = each %slots ) {
                my $slot = $base + $number;
                $own->put( "MEMQUEUE_q$slot", $job->[0] );
                $own->put( "MQ:attempts:MEMQUEUE_q:$slot", $job->[1] ) if $job->[1];
                $own->ask("set MQ:job:MEMQUEUE_q:$slot 0 2 8\r\n7 8 9 at") if $job->[2];
            }
            $own->put( 'MEMQUEUE_q_head', $base + 9 );
            $own->put( 'MEMQUEUE_q_tail', $base + 8 );
            $own->put( 'MQ:sweep:MEMQUEUE_q', join q{ }, 1, ( map { $base + $_ } 5, 5, 0, 2 ),
                1, 1, 1, q{} );

            my $mq      = MemQueue->new( 'q', $own->address );
            my $counted = $mq->stats->{reserved};
            my @ran;
            while ( my $job = $mq->reserve( wait => @ran < 7 ? 10 : 1 ) ) {
                push @ran, $job->body . q{:} . $job->attempts;
                $job->done;
            }
            return [ $counted, [ sort @ran ] ];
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
