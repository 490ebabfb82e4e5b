use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit     qw(death_of eventually memcached_or_skip name now reap spawn warnings_of);
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();
sub fresh { return MemQueue->new( name(), $server->address, @_ ) }

sub counts_of {
    my ($mq) = @_;
    return join q{ }, @{ $mq->stats }{qw(length reserved failed)};
}

{

    package Exception;
    use overload bool => sub { 0 }, q{""} => sub { $_[0]->() };
}

subtest 'a job that dies is retried later and later, and then given up' => sub {
    my $mq = MemQueue->new( 'mail', $server->address, { max_attempts => 3 } );
    $mq->send_many(qw(good bad));
    my ( @times, $id );
    my $perform = sub {
        my ($job) = @_;
        return if $job->body eq 'good';
        ( $id, $times[@times] ) = ( $job->id, now() );
        die "out of luck\n";
    };
    my @warnings =
        warnings_of
        sub { is $mq->work( $perform, max_jobs => 4, retry_delay => 0.3 ), 4, 'four runs' };
    ok $times[1] - $times[0] >= 0.3 && $times[2] - $times[1] >= 0.6, 'the delay grows';
    is_deeply [ map { s/[ ]at[ ]\Q$0\E[ ]line.*//rsx } @warnings ],
        [
        map { "MemQueue: queue 'mail': job $id: attempt $_" }
            '1 failed: out of luck; it will be retried in 0.3 s',
        '2 failed: out of luck; it will be retried in 0.6 s',
        '3 failed: out of luck; it is given up, and is now in the failed queue'
        ],
        'each warning names the queue, the job and the reason';
    is_deeply [ map { @{$_}{qw(id body attempts error)} } $mq->failures(9) ],
        [ $id, 'bad', 3, 'out of luck' ], 'and so does the failed queue';
    is counts_of($mq), '0 0 1', 'nothing is left over';
};

subtest 'every way out of the sub has a reason' => sub {
    no warnings 'exiting';    ## no critic (ProhibitNoWarnings)
    ## no critic (RequireCarping)
    my @ways = (
        [
            'a false object',
            qr/\Aobject\z/x,
            sub {
                die bless sub { 'object' }, 'Exception';
            }
        ],
        [
            'one without a text',
            qr/Exception/x,
            sub {
                die bless sub { q{} }, 'Exception';
            }
        ],
        [
            'one that dies',
            qr/Exception/x,
            sub {
                die bless sub { die "no\n" }, 'Exception';
            }
        ],
        [ 'a line end',         qr/without/x,    sub { die "\n" } ],
        [ 'wide characters',    qr/\Asmile/x,    sub { die "smile \x{263a}\n" } ],
        [ 'a huge text',        qr/\Axxx/x,      sub { die 'x' x 2e6 } ],
        [ 'last',               qr/"last"/x,     sub { last } ],
        [ 'next',               qr/next[ ]WAY/x, sub { next WAY } ],
        [ 'goto',               qr/goto|label/x, sub { goto WAY } ],
        [ 'retry',              qr/\Abusy\z/x,   sub { $_[0]->retry( error => 'busy' ) } ],
        [ 'fail, and then die', qr/\Afirst\z/x,  sub { $_[0]->fail('first'); die "second\n" } ],
    );
    ## use critic
WAY: for my $way (@ways) {
        my ( $title, $reason, $code ) = @{$way};
        my $mq = fresh( { max_attempts => 1 } );
        $mq->send(1);
        my @warnings = warnings_of sub { $mq->work( $code, max_idle => 0 ) };
        like( ( $mq->failures(1) )[0]{error}, $reason, $title );
        is counts_of($mq) . q{ } . @warnings, '0 0 1 1', 'has failed, with one warning';
    }
};

subtest 'the sub may end its job itself' => sub {
    my $mq = fresh();
    $mq->send_many(qw(done postpone retry fail));
    my %runs;
    my $perform = sub {    ## no critic (RequireArgUnpacking)
        my ($job) = @_;
        my $how = $job->body;
        undef $_[0];
        push @{ $runs{$how} }, $job->attempts;
        return if @{ $runs{$how} } > 1;
        return $job->$how( $how eq 'retry' ? () : 0.1 );
    };
    is_deeply [ warnings_of sub { $mq->work( $perform, max_jobs => 6, max_idle => 20 ) } ], [],
        'without a warning';
    is_deeply [ @runs{qw(done postpone retry fail)} ], [ [1], [ 1, 1 ], [ 1, 2 ], [1] ],
        'and that stands';
    is counts_of($mq), '0 0 1', 'in the queue too';
};

subtest 'max_jobs and max_idle' => sub {
    my $mq = fresh();
    $mq->send_many( 1 .. 5 );
    is $mq->work( sub { }, max_jobs => $_ ), $_, "$_ jobs" for 0, 2;
    is counts_of($mq), '3 0 0', 'and it takes no more';
    my $start = now();
    is $mq->work( sub { sleep 0.1 }, max_idle => 0.2, ttl => undef ), 3, 'the rest';
    cmp_ok now() - $start, '>=', 0.5, 'and then it waits';
};

subtest 'several queues' => sub {
    my ( $urgent, $bulk ) = ( fresh(), fresh() );
    $bulk->send_many(qw(b1 b2 b3));
    $urgent->send('u1');
    my @order;
    my $perform = sub {
        my ($job) = @_;
        push @order, $job->body;
        $urgent->send_many(qw(u2 u3)) if $job->body eq 'b1';
        is counts_of($bulk), '2 0 0', 'a done job is gone at once' if $job->body eq 'u2';
    };
    MemQueue->work( [ $urgent, $bulk ], $perform, max_idle => 0.1 );
    is "@order", 'u1 b1 u2 u3 b2 b3', 'the first that has a job is served';
};

subtest 'a queue whose server is down' => sub {
    my $other = memcached_or_skip();
    my ( $urgent, $bulk ) = ( MemQueue->new( 'urgent', $other->address ), fresh() );
    $bulk->send_many( 1 .. 3 );
    $other->stop;
    my @warnings = warnings_of sub {
        is( MemQueue->work( [ $urgent, $bulk ], sub { }, max_jobs => 3 ), 3, 'hides no other' );
    };
    like "@warnings", qr/\A[^\n]*'urgent'[^\n]*trying[ ]again[^\n]*\n\z/x, 'and is warned of once';
};

subtest 'a job that has lost its lease' => sub {
    my $mq = fresh();
    $mq->send(1);
    my $perform = sub { sleep 1.1; $server->ask('flush_all') };
    like join( q{}, warnings_of sub { $mq->work( $perform, max_jobs => 1 ) } ),
        qr/succeeded,[ ]but[ ]its[ ]lease[ ]was[ ]lost/x, 'is warned of';
};

subtest 'results' => sub {
    my $encodings = 0;
    my $encode    = sub { $encodings++; die "no references\n" if ref $_[0]; $_[0] };
    my $mq        = fresh( { serializer => [ $encode, sub { $_[0] } ] } );
    my $caller    = spawn sub {
        return [
            map {
                scalar eval { $mq->call( $_, wait => 20 ) }
                    // $@
            } qw(context nothing reference)
        ];
    };
    my $perform = sub {
        my $wish = $_[0]->body;
        return
              $wish eq 'reference' ? []
            : $wish eq 'nothing'   ? undef
            : ( wantarray // 1 )   ? 'other'
            :                        'scalar';
    };
    my @warnings = warnings_of sub { $mq->work( $perform, max_jobs => 3 ) };
    my @results  = @{ reap $caller };
    is "@results[0, 1]", 'scalar ', 'go to the caller';
    like $_, qr/cannot[ ]be[ ]encoded.*no[ ]references/x, 'or why not' for $results[2], "@warnings";

    $mq->send('context');
    $encodings = 0;
    $mq->work( $perform, max_jobs => 1 );
    is $encodings,     0,       'without a caller, none is encoded';
    is counts_of($mq), '0 0 0', 'and all those jobs are done';
};

subtest 'global variables' => sub {
    my $mq = fresh( { max_attempts => 1 } );
    $mq->send_many( 1, 2 );
    my ( @inside, @deaths );
    my $perform = sub { @inside = ( $_, $?, $SIG{TERM} ); die "no\n" if $_[0]->body == 1 };
    local $SIG{__DIE__}  = sub { push @deaths, @_ };
    local $SIG{__WARN__} = sub { };
    local $SIG{TERM}     = 'DEFAULT';
    local ( $_, $?, $@, $! ) = ( 'topic', 3, 'earlier', 2 );
    $mq->work( $perform, max_idle => 0 );
    is_deeply [ $_, $?, $@, $! + 0 ], [ 'topic', 3, 'earlier', 2 ], 'are as they were';
    is_deeply \@inside,               [ 'topic', 3, 'DEFAULT' ],    'also for the sub';
    is_deeply \@deaths,               ["no\n"], 'a __DIE__ handler hears only of the job';
};

subtest 'a warning that dies loses nothing' => sub {
    my $mq = fresh( { max_attempts => 1 } );
    $mq->send_many( 1, 2 );
    local $SIG{__WARN__} = sub { die "fatal\n" };
    is death_of(
        sub {
            $mq->work( sub { die "no\n" } );
        }
        ),
        "fatal\n", 'it ends the work';
    is counts_of($mq), '1 0 1', 'after the outcome is stored';
};

subtest 'mistakes' => sub {
    my $mq       = fresh();
    my $code     = sub { };
    my @mistakes = (
        [ 'array of one or more', 'MemQueue', $code ],
        [ 'array of one or more', 'MemQueue', [],              $code ],
        [ 'MemQueue object',      'MemQueue', [ $mq, 'name' ], $code ],
        [ 'code reference',       'MemQueue', [$mq] ],
        [ 'unknown option',       $mq,        $code, wait => 1 ],
        map { [ "$_->[0] must be", $mq, $code, @{$_} ] } [ timeout => 0 ],
        [ timeout     => 'soon' ],
        [ max_jobs    => 1.5 ],
        [ max_idle    => -1 ],
        [ retry_delay => -1 ],
    );
    for my $mistake (@mistakes) {
        my ( $cause, $invocant, @arguments ) = @{$mistake};
        like death_of( sub { $invocant->work(@arguments) } ), qr/\Q$cause\E.*[ ]at[ ]\Q$0\E/x,
            $cause;
    }
};

subtest 'a stall at the end of a job' => sub {
    for my $max_jobs ( 1, 2 ) {
        my $mq = fresh( { select_timeout => 0.3 } );
        $mq->send_many( 1 .. $max_jobs );
        my @warnings;
        local $SIG{__WARN__} = sub { push @warnings, @_; $server->resume };
        $mq->work(
            sub { $server->hang if $_[0]->body == 1 },
            max_jobs => $max_jobs,
            max_idle => 20
        );
        like "@warnings", qr/trying[ ]again/x, 'is warned of';
        is counts_of($mq), '0 0 0', 'and ridden out';
    }
};

subtest 'a restart' => sub {
    my $mq     = fresh();
    my $seen   = $mq->cell('seen');
    my $worker = spawn sub {
        [
            warnings_of sub {
                $mq->work( sub { $seen->set( $_[0]->body ) } );
            }
        ];
    };
    for my $body (qw(before after)) {
        $mq->send($body);
        ok eventually( sub { ( $seen->get // q{} ) eq $body && !$mq->stats->{reserved} } ),
            "a job $body it";
        $server->stop;
        sleep 0.6;
        $server->start;
    }
    my @outages = grep { /cache[ ]error.*trying[ ]again/x } @{ reap( $worker, 'TERM' ) };
    is scalar @outages, 2, 'is ridden out, with one warning each time';
};

done_testing;
