# memqueue work
use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use POSIX qw(SIGKILL SIGTERM);
use Test::More;
use TestCommand qw(fails memqueue perl_command start);
use TestKit     qw(eventually memcached_or_skip name);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;

# The name of a new queue with these messages, and the queue.
sub queue_of {
    my (@messages) = @_;
    my $name       = name();
    my $mq         = MemQueue->new($name);
    $mq->send_many(@messages);
    return ( $name, $mq );
}

sub is_finished {
    my ( $mq, $name ) = @_;
    return is_deeply [ @{ $mq->stats }{qw(length reserved failed)} ], [ 0, 0, 0 ], $name;
}

subtest 'the command' => sub {
    my $large = join q{}, map { chr } ( 0 .. 255 ) x 2000;
    my ( $name, $mq ) = queue_of( "a\r\n\0", q{}, "\x{43f}", { n => 1.5 }, $large );
    my $result = memqueue( 'work', $name, qw(--max-idle 0 -- sh -c), 'cat; printf "|"' );
    ok eq_array( $result, [ 0, qq(a\r\n\0||\xd0\xbf|{"n":1.5}|$large|), q{} ] ),
        'reads exactly the body';
    is_finished $mq, 'and status 0 is done';

    $mq->send($large);
    is_deeply memqueue( 'work', $name, qw(--max-idle 0 -- true) ), [ 0, q{}, q{} ], 'or ignores it';

    $mq->send(1);
    my @words = qw(-n --help --version --ttl 0 -- x);
    is memqueue( 'work', $name, qw(--max-idle 0 --), perl_command('print "@ARGV"'), '--', @words )
        ->[1],
        "@words", 'has its own options';

    $mq->send(1);
    my $background = start( 'work', $name, qw(--max-jobs 1 -- sh -c), 'sleep 60 >&- & echo $!' );
    my ( $status, $pid ) = @{ $background->finish };
    ok $status == 0 && kill( 'KILL', 0 + $pid ), 'may leave a process running';
};

subtest 'a command that cannot be meant' => sub {
    my ( $name, $mq ) = queue_of('job');
    fails memqueue( 'work', $name, split ), 'work needs --'
        for q{}, '--', 'true', 'cp -v a b', 'ls --help';
    is memqueue( 'work', $name, qw(-- no-such-program) )->[0], 127, 'is missing';
    is memqueue( 'work', $name, qw(-- ./README.md) )->[0],     126, 'or cannot be run';
    my $script = File::Temp->new;
    print {$script} "#!/bin/sh\r\ntrue\r\n";
    close $script and chmod oct 700, "$script" or die "script: $!\n";
    is memqueue( 'work', $name, '--', "$script" )->[0], 127, 'or has no interpreter';
    is $mq->reserve( wait => 10 )->attempts,            1,   'and costs no attempt';
};

subtest 'several queues' => sub {
    my ($urgent) = queue_of(qw(a b));
    my ( $bulk, $mq ) = queue_of(qw(c d));
    is memqueue(
        'work', $urgent, $bulk,
        qw(--max-idle inf --max-jobs 3 -- sh -c),
        'echo $MEMQUEUE_JOB_QUEUE $(cat)'
        )->[1],
        "$urgent a\n$urgent b\n$bulk c\n", 'are served in order';
    is $mq->length, 1, 'up to --max-jobs';
};

subtest 'a command that fails' => sub {
    my ( $name, $mq ) = queue_of( 'exit 3', 'kill -9 $$' );
    my $script = 'echo $MEMQUEUE_JOB_ID:$MEMQUEUE_JOB_ATTEMPTS; eval "$(cat)"';
    my $result =
        memqueue( 'work', $name, qw(--max-attempts 2 --retry-delay 0 --max-jobs 4 -- sh -c),
        $script );
    my @failures = sort { $a->{id} <=> $b->{id} } $mq->failures(9);
    is_deeply [ $result->[0], sort split q{ }, $result->[1] ],
        [ 0, sort map { ( "$_->{id}:1", "$_->{id}:2" ) } @failures ], 'is tried again';
    is_deeply [ map { $_->{error} } @failures ],
        [ 'the command exited with status 3', 'the command was ended by signal 9' ],
        'and then given up, with the reason';
    like $result->[2], qr/\A(?:memqueue:[ ].*the[ ]command.*\n)+\z/x, 'which is also printed';
};

subtest '--timeout' => sub {
    my ( $name, $mq ) =
        queue_of( 'sleep 60 & sleep 60', 'trap "exit 0" TERM; sleep 60 & wait', 'echo next' );
    my $work = start( 'work', $name, qw(--timeout 1 --max-attempts 1 --max-jobs 3 -- sh) );
    is_deeply [ @{ $work->finish }[ 0, 1 ] ], [ 0, "next\n" ], 'stops all of a command';
    is_deeply [ map { $_->{error} } $mq->failures(9) ], [ ('the command timed out after 1 s') x 2 ],
        'and fails its job, whatever its status';
};

subtest 'an outage' => sub {
    my $name = name();
    $server->stop;
    my ( $status, undef, $errors ) = @{ memqueue( 'work', $name, qw(--max-idle 0 -- cat) ) };
    like "$status $errors", qr/\A2[ ].*cache[ ]error/x, 'is not taken for an idle queue';

    my $work = start( 'work', $name, qw(--max-idle 60 --max-jobs 1 -- cat) );
    ok eventually( sub { $work->has_complained } ), 'is reported';
    $server->start;
    MemQueue->new($name)->send('later');
    is_deeply [ @{ $work->finish }[ 0, 1 ] ], [ 0, 'later' ], 'and ridden out';
};

subtest 'signals' => sub {
    my ( $name, $mq ) = queue_of( 'echo running; sleep 1; echo done', 'echo second' );
    my $work = start( 'work', $name, qw(-- sh) );
    $work->line;
    kill 'INT', -$work->pid;
    is_deeply $work->finish, [ 0, "done\n", q{} ], 'the first lets the job end';
    is $mq->length, 1, 'and takes no other';

    ( $name, $mq ) = queue_of( ('echo running; sleep 60 & sleep 60') x 2 );
    $work = start( 'work', $name, qw(-- sh) );
    $work->line;
    eventually sub { $work->signal('TERM') && $work->has_output(0.2) };
    is $work->finish->[0], 128 + SIGTERM, 'the second ends it at once, with the command';

    $work = start( 'work', $name, qw(--ttl 1 -- sh) );
    $work->line;
    $work->signal('KILL');
    is $work->finish->[0],                   128 + SIGKILL, 'and so does KILL';
    is $mq->reserve( wait => 15 )->attempts, 2,             'whose job comes back';
};

done_testing;
