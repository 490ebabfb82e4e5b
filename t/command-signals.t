# memqueue lock: no part of a command outlives its lock.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use POSIX qw(SIGHUP SIGINT SIGKILL SIGPIPE SIGTERM);
use Test::More;
use TestCommand qw(fails perl_command start);
use TestKit     qw(memcached_or_skip name);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;

# A command, and a process that it starts, which only KILL ends.
my @STUBBORN = perl_command('$SIG{TERM} = "IGNORE"; fork or print "running\n"; sleep 60');

my @POLITE =
    perl_command('$SIG{TERM} = sub { print "term\n"; exit 3 }; print "running\n"; sleep 60');

# A command that any signal ends. The process that it starts lives until its input ends.
my @WITH_CHILD = perl_command( <<'PERL' );
    sleep 60, exit if fork;
    $SIG{$_} = sub { print "signalled\n" if !$count++ } for qw(HUP INT PIPE TERM);
    print "running\n";
    1 until defined sysread STDIN, $_, 1;
PERL

# Returns once the command runs, with the lock as another process sees it.
sub locked {
    my (@arguments) = @_;
    my $name        = name();
    my $memqueue    = start( 'lock', $name, @arguments );
    $memqueue->line eq "running\n" or die "the command did not start\n";
    return ( $memqueue, MemQueue::Lock->new($name), $name );
}

# These take seconds, so they run beside the other tests.
my ( $renewing, $renewed )    = locked( qw(--ttl 2), @POLITE );
my ( $deaf,     $deafs_lock ) = locked(@WITH_CHILD);
$deaf->signal('TERM');
my ( $robbed, $stolen, $stolen_name ) = locked(@STUBBORN);
$stolen->force_release;

subtest 'a command that is told to stop keeps the lock while its processes run' => sub {
    my %number_of = ( HUP => SIGHUP, INT => SIGINT, PIPE => SIGPIPE, TERM => SIGTERM );
    for my $signal ( sort keys %number_of ) {
        my ( $memqueue, $lock ) = locked(@WITH_CHILD);
        $memqueue->signal($signal);
        is $memqueue->line, "signalled\n", "$signal reaches them";
        ok !$lock->acquire( wait => 0.2 ), 'the lock is held';
        is $memqueue->finish->[0], 128 + $number_of{$signal}, 'until they end';
        ok $lock->acquire( wait => 0 ), 'and no longer';
    }
};

subtest 'so does one that ends by itself' => sub {
    my ( $memqueue, $lock ) = locked( 'sh', '-c', 'exec 3<&0; cat <&3 & echo running; exit 4' );
    ok !$lock->acquire( wait => 0.3 ), 'the lock is held';
    $memqueue->type("undisturbed\n");
    is_deeply $memqueue->finish, [ 4, "undisturbed\n", q{} ], 'until they end';

    my $daemon = 'use POSIX; exit if fork; setsid; print "running\n"; readline STDIN';
    ( $memqueue, $lock ) = locked( perl_command($daemon) );
    ok $lock->acquire( wait => 10 ), 'unless they leave its group';
    $memqueue->finish;
};

subtest 'how memqueue itself ends' => sub {
    my ($interrupted) = locked(@POLITE);
    $interrupted->signal('INT');
    waitpid $interrupted->pid, 0;
    is $?, SIGINT, 'by INT if its command did, which stops a script';

    my ($reloaded) = locked( 'sh', '-c',
        'trap "echo reloaded" HUP; echo running; until read x; do :; done; (sleep 1; echo later) &'
    );
    $reloaded->signal('HUP');
    $reloaded->line;
    $reloaded->type("go\n");
    is_deeply $reloaded->finish, [ 0, "later\n", q{} ],
        'after all of a command that has handled HUP';
};

subtest 'a command ends before the next holder starts' => sub {
    my %ends = (
        'memqueue is killed'  => sub { $_[0]->signal('KILL') },
        'its group is killed' => sub { kill 'KILL', -$_[0]->pid },
        'it is suspended'     => sub { $_[0]->signal('STOP') },
    );
    my %run_of = map { $_ => [ locked( qw(--ttl 1), @STUBBORN ) ] } keys %ends;
    $ends{$_}->( $run_of{$_}[0] ) for keys %ends;
    for my $case ( 'memqueue is killed', 'its group is killed' ) {
        my ( $memqueue, $lock ) = @{ $run_of{$case} };
        ok $lock->acquire( wait => 10 ) && $memqueue->is_all_gone, "if $case";
        $memqueue->finish;
    }

    my ( $suspended, $lock ) = @{ $run_of{'it is suspended'} };
    ok $lock->acquire( wait => 10 ), 'a suspended memqueue loses the lock';
    $suspended->signal('CONT');
    fails $suspended->finish, 'could not be renewed in time; the command was stopped';
    ok $lock->held, 'and leaves the next holder alone';

    my ($killed) = locked(@POLITE);
    $killed->signal('KILL');
    is_deeply $killed->finish, [ 128 + SIGKILL, "term\n", q{} ], 'TERM comes first';
};

subtest 'a server that goes away' => sub {
    my %server_that = map { $_ => TestServer->new } qw(hang stop);
    my %memqueue_of =
        map { $_ => ( locked( qw(--ttl 1 --servers), $server_that{$_}->address, @STUBBORN ) )[0] }
        keys %server_that;
    $server_that{$_}->$_ for keys %server_that;
    fails $_->finish, 'the lock could not be renewed' for values %memqueue_of;
};

subtest 'a lock that is lost' => sub {
    my ( $memqueue, $lock ) = locked(@POLITE);
    $lock->force_release;
    my $result = $memqueue->finish;
    fails $result, 'the lock was lost; the command was stopped';
    is $result->[1], "term\n", 'by TERM';
    fails $robbed->finish, "the lock was lost; the command was stopped (lock '$stolen_name')";

    ( $memqueue, $lock ) = locked( 'sh', '-c', 'echo running; exec cat' );
    $lock->force_release;
    fails $memqueue->finish, 'the lock was lost';
};

ok $deafs_lock->acquire( wait => 10 ), 'processes that do not heed TERM are killed in the end';
is $deaf->finish->[0], 128 + SIGTERM, 'with the status of the command';

ok $renewed->owner, 'the lock is renewed for longer than its ttl';
$renewing->signal('TERM');
is_deeply $renewing->finish, [ 3, "term\n", q{} ], 'and a command decides how a signal ends it';

done_testing;
