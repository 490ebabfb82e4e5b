# memqueue lock: what it runs, and when.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use POSIX qw(SIGKILL SIGTERM);
use Test::More;
use TestCommand qw(fails feed memqueue perl_command start);
use TestKit     qw(eventually memcached_or_skip now);
use TestProxy;

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;

my @ECHO = perl_command('print join "|", @ARGV');

# Holds its lock until its input ends.
my @HOLDER = ( 'sh', '-c', 'echo running; exec cat' );

sub owner_of {
    my ($name) = @_;
    return MemQueue::Lock->new($name)->owner;
}

subtest 'the command is not changed' => sub {
    my @words =
        ( qw(-n 10 -v --version -h --help --wait 0 --ttl -0 -- --), q{}, '$HOME; *', "\xff" );
    for my $start ( 'lock l', 'lock l --', '--wait 5 lock --ttl 9 l --limit 1', 'lock -- l' ) {
        is_deeply memqueue( split( q{ }, $start ), @ECHO, '--', @words ),
            [ 0, join( q{|}, @words ), q{} ], "after $start";
    }
    is memqueue( qw(lock l), './none; echo b' )->[0], 127,       'no shell sees it';
    is feed( "input\n", qw(lock l cat) )->[1],        "input\n", 'it has our input';

    local $SIG{HUP} = 'IGNORE';
    my @signals = perl_command('print $SIG{$_} // "-" for qw(HUP PIPE TERM)');
    is memqueue( qw(lock l), @signals )->[1], 'IGNORE--', 'and ignores the signals that we do';
};

subtest 'the exit status' => sub {
    is memqueue( qw(lock l sh -c), 'exit 7' )->[0],     7,             q{is the command's};
    is memqueue( qw(lock l sh -c), 'kill -9 $$' )->[0], 128 + SIGKILL, 'or tells its signal';
    like join( q{ }, @{ memqueue(qw(lock l /nonexistent)) } ), qr{\A127[ ].*/nonexistent}x,
        'or that it is missing';
    is memqueue(qw(lock l ./README.md))->[0], 126,   'or cannot be run';
    is owner_of('l'),                         undef, 'and the lock is released';
};

subtest 'a busy lock' => sub {
    my $lock = MemQueue::Lock->new('l');
    $lock->acquire;
    like join( q{|}, @{ memqueue(qw(lock --wait 0.1 l echo ran)) } ),
        qr/\A1[|][|]memqueue:[ ]lock[ ]'l'[ ]is[ ]busy:[ ]pid[ ]$$[ ]/x,
        'is named, with its holder';
    is memqueue(qw(lock --wait 0 --busy-status 75 l echo ran))->[0], 75, 'has a status of choice';
    is_deeply memqueue(qw(lock --wait 0 --busy-status 0 l echo ran)), [ 0, q{}, q{} ],
        'which may be a silent success';
    is memqueue(qw(--namespace other: lock --wait 0 l echo ran))->[1], "ran\n", 'in one namespace';

    my $connections = $server->statistic('total_connections');
    my ( $patient, $impatient ) = map { start(qw(lock l echo ran)) } 1 .. 2;
    eventually sub { $server->statistic('total_connections') - ++$connections >= 2 };
    $impatient->signal('TERM');
    is_deeply $impatient->finish, [ 128 + SIGTERM, q{}, q{} ], 'a signal ends the wait for it';
    $lock->release;
    is_deeply $patient->finish, [ 0, "ran\n", q{} ], 'and so does its release';
};

subtest '--limit' => sub {
    my @holders = map { start( qw(lock --limit 2 --wait 0 l), @HOLDER ) } 1 .. 2;
    is_deeply [ map { $_->line } @holders ], [ ("running\n") x 2 ], 'admits two';
    is memqueue(qw(lock --limit 2 --wait 0 l true))->[0], 1, 'and no third';
    shift(@holders)->finish;
    is memqueue(qw(lock --limit 2 --wait 0 l true))->[0], 0, 'until one has ended';
    $_->finish for @holders;
};

subtest '--hold' => sub {
    my @hosts = map { start(qw(lock --hold 50 cron echo ran)) } 1 .. 3;
    is_deeply [ sort map { "@{ $_->finish }[0, 1]" } @hosts ], [ "0 ran\n", '1 ', '1 ' ],
        'runs a job on one of three hosts';

    my $killed = start( qw(lock --hold 50 --ttl 1 killed), @HOLDER );
    $killed->line;
    $killed->signal('KILL');
    $killed->finish;

    my $start = now();
    is memqueue(qw(lock --hold 3 brief false))->[0], 1, 'a command that fails';
    ok + MemQueue::Lock->new('brief')->acquire( wait => 10 ), 'leaves a lock that runs out';
    cmp_ok now() - $start, '>=', 3, 'but not early';
    ok owner_of('killed'), 'nor after a kill';

    memqueue( qw(lock --hold 0.1 long), perl_command('select undef, undef, undef, 0.2') );
    is owner_of('long'), undef, 'a command that takes longer releases at its end';
};

subtest 'a server that stalls while the lock is asked for' => sub {
    $server->hang;
    my $result = memqueue(qw(lock stalled echo ran));
    $server->resume;
    fails $result, q{(lock 'stalled')};
    is memqueue(qw(lock --wait 2 stalled echo ran))->[1], "ran\n", 'does not keep it busy';

    my $proxy = TestProxy->new($server);
    $proxy->lose_reply_to( 'add', silent => 1 );
    my $asker = start( '--servers', $proxy->address, qw(lock unanswered echo ran) );
    ok eventually( sub { owner_of('unanswered') } ), 'a lock that is granted unheard';
    $asker->signal('KILL');
    $asker->finish;
    is memqueue(qw(lock --wait 10 unanswered echo ran))->[1], "ran\n",
        'to an asker that is killed is soon free';
};

done_testing;
