use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use POSIX ();
use Test::More;
use TestKit qw(death_of eventually memcached_or_skip name);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;
my $dir = File::Temp->newdir;

# A job's body is a file that it waits for. It answers with the code's version and its process.
sub deploy {
    my ($version) = @_;
    open my $file, '>', "$dir/jobs.pl" or die "open: $!\n";
    print {$file} <<'PERL' =~ s/VERSION/$version/rx;
        sub {
            my ($job) = @_;
            $job->queue->cell( $job->queue->{name} . 'busy' )->set($$);
            select undef, undef, undef, 0.01 until -e $job->body;
            return { version => VERSION, pid => $$ };
        };
PERL
    return close $file;
}

sub start_pool {
    my (@options) = @_;
    my $name      = name();
    my $pid       = fork // die "fork: $!\n";
    return ( $pid, MemQueue->new($name) ) if $pid;
    open STDERR, '>', "$dir/errors" or POSIX::_exit(1);
    setpgrp;
    exec $^X, ( map { "-I$_" } @INC ), 'examples/prefork-worker.pl', @options, "$dir/jobs.pl", $name
        or POSIX::_exit(1);
}

# Returns the worker once it is busy with a job that waits for `$gate`.
sub occupy {
    my ( $mq, $gate ) = @_;
    my $busy = $mq->cell( $mq->{name} . 'busy' );
    $busy->set(0);
    $mq->send("$dir/$gate");
    return eventually sub { $busy->get };
}

sub status_of {
    my ($pid) = @_;
    waitpid $pid, 0;
    return $?;
}

subtest 'a deploy and a stop lose no job' => sub {
    deploy(1);
    my ( $pool, $mq ) = start_pool(qw(--workers 1 --max-jobs 2));
    my @pids = map { $mq->call( "$dir", wait => 20 )->{pid} } 1 .. 4;
    ok $pids[0] == $pids[1] && $pids[1] != $pids[2], 'a worker is replaced after --max-jobs';

    my $old = occupy( $mq, 'first' );
    deploy(2);
    kill 'HUP', $pool;
    is $mq->call( "$dir", wait => 20 )->{version}, 2, 'HUP loads new code';
    ok kill( 0, $old ), 'while the old worker goes on with its job';

    occupy( $mq, 'second' );
    kill 'INT', -$pool;
    mkdir "$dir/$_" or die "mkdir: $!\n" for qw(first second);
    is status_of($pool), 0, 'Ctrl-C ends the pool';
    is_deeply [ @{ $mq->stats }{qw(length reserved failed)}, -s "$dir/errors" || 0 ],
        [ 0, 0, 0, 0 ],
        'after both jobs, and without a complaint';
};

subtest 'dead and stuck workers' => sub {
    my ( $pool, $mq ) = start_pool(qw(--workers 1 --grace 0.2));
    kill 'KILL', occupy( $mq, 'never' );
    my $stuck = occupy( $mq, 'never' );
    ok $stuck, 'a killed worker is replaced';
    kill 'TERM', $pool;
    is status_of($pool), 0, 'TERM ends the pool';
    ok !kill( 0, $stuck ), 'and a worker that outlasts --grace';
    is $mq->stats->{reserved}, 2, 'their jobs are kept';
};

subtest 'a killed supervisor' => sub {
    my ( $pool, $mq ) = start_pool(qw(--workers 1));
    $mq->call( "$dir", wait => 20 );
    kill 'KILL', $pool;
    status_of($pool);
    $mq->call( "$dir", wait => 20 );
    isnt death_of( sub { $mq->call( "$dir", wait => 0.5 ) } ), 'it did not die',
        'leaves a worker for one more job only';
};

done_testing;
