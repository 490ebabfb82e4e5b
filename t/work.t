use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit     qw(drain eventually memcached_or_skip name now reap spawn warnings_of);
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();
sub fresh { return MemQueue->new( name(), $server->address, @_ ) }

subtest 'done, or retried later and later' => sub {
    my $mq = fresh( { max_attempts => 3 } );
    $mq->send_many(qw(good bad own));
    my %runs_of;
    my $perform = sub {
        my ($job) = @_;
        push @{ $runs_of{ $job->body } }, now();
        $job->done if $job->body eq 'own';
        kill 'TERM', $$ if $job->attempts == 3;
        die "out of luck\n" if $job->body eq 'bad';
    };
    my @warnings = warnings_of sub { is $mq->work( $perform, max_idle => 20 ), 5, 'five runs' };
    my @bad      = @{ $runs_of{bad} };
    ok $bad[1] - $bad[0] >= 1 && $bad[2] - $bad[1] >= 2, 'the delay grows';
    is scalar( grep { /out[ ]of[ ]luck/x } @warnings ), scalar @warnings,
        'each warning has the reason';
    is scalar @warnings, 3, 'one for each death';
    is_deeply [ drain( $mq->failed_queue ), $mq->stats->{reserved} ], [ ['bad'], 0 ],
        'then it has failed';
};

subtest 'signals' => sub {
    for my $signal (qw(TERM INT)) {
        my $mq = fresh();
        $mq->send_many( 1 .. 3 );
        local $SIG{$signal} = 'IGNORE';
        is $mq->work( sub { kill $signal, $$ } ), 1, "$signal ends it after the current job";
        is_deeply [ @{ $mq->stats }{qw(length reserved)}, $SIG{$signal} ], [ 2, 0, 'IGNORE' ],
            'cleanly';
    }
    is fresh()->work( sub { }, max_idle => 0.2 ), 0, 'so does max_idle';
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
        sleep 0.4;
        $server->start;
    }
    like reap( $worker, 'TERM' )->[0], qr/cache[ ]error.*trying[ ]again/x,
        'is ridden out, with a warning';
};

done_testing;
