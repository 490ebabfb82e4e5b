# memqueue recv
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use POSIX qw(SIGINT SIGUSR1);
use Test::More;
use TestCommand qw(fails memqueue start);
use TestKit     qw(drain eventually memcached_or_skip);
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;
my $mq = MemQueue->new('q');

# Tests that what was read and what is in the queue are the sent messages, each once.
sub accounts_for {
    my ( $sent, $lines, $name ) = @_;
    my @found = ( ( map { /(.*)\n/x } @{$lines} ), $mq->recv_many(1e6) );
    return ok eq_array( [ sort @found ], [ sort @{$sent} ] ), $name;
}

subtest 'prints' => sub {
    is_deeply memqueue(qw(recv q)),            [ 1, q{}, q{} ], 'nothing of an empty queue';
    is_deeply memqueue(qw(recv q --wait 0.3)), [ 1, q{}, q{} ], 'also after a wait';
    my $cycle = bless { list => [ 1, \'a' ] }, 'Some::Class';
    $cycle->{self} = $cycle;
    $mq->send_many( 'empty', "\x{43f}", { key => "\x{43f}" }, $cycle, "a\nb", q{} );
    delete $cycle->{self};
    is_deeply memqueue(qw(recv --max 4 q)),
        [ 0, qq(empty\n\xd0\xbf\n{"key":"\xd0\xbf"}\n{"list":[1,"a"],"self":null}\n), q{} ],
        'at most 4';
    is memqueue(qw(recv q -0))->[1], "a\nb\0\0", 'the rest, with NULs';

    # An old Storable turns larger integers into strings.
    my $integer = $] >= 5.020 ? -300 : -30;
    $mq->send( [ 7, $integer, 0, 1.5, -0.25, 1e-7, 3_000_000_000, -3_000_000_000 ] );
    is memqueue(qw(recv q))->[1], "[7,$integer,0,1.5,-0.25,1e-07,3000000000,-3000000000]\n",
        'numbers as numbers';
    $mq->send( [qw(7 007 1.50 1e3 +1.5 Inf 123456789012345678901234567890)] );
    is memqueue(qw(recv q))->[1],
        qq(["7","007","1.50","1e3","+1.5","Inf","123456789012345678901234567890"]\n),
        'and strings as strings';

    $mq->send_many( 1 .. 10_000 );
    is start(qw(recv q --max 9000))->finish->[1], join( q{}, map { "$_\n" } 1 .. 9000 ),
        'in order to a fast reader';
    ok eq_array( [ $mq->recv_many(1e6) ], [ 9001 .. 10_000 ] ), 'and takes no more than --max';
};

subtest 'waits' => sub {
    my $recv = start(qw(recv q --wait inf));
    $mq->send('awaited');
    is $recv->line, "awaited\n", 'for a message';
    $recv->close_output;
    is_deeply $recv->finish, [ 0, q{}, q{} ], 'until its output closes';
};

subtest 'output that fails' => sub {
    $mq->send_many( 1 .. 3 );
    my @recv = ( $^X, ( map { "-I$_" } @INC ), qw(bin/memqueue recv q) );
    is system( 'sh', '-c', 'exec "$@" 1</dev/null 2>/dev/null', 'sh', @recv ) >> 8, 2,
        'is an error';
    accounts_for [ 1 .. 3 ], [], 'and loses nothing';
};

subtest 'a signal' => sub {
    my @sent = map { $_ . 'x' x 100 } 1 .. 2000;
    $mq->send_many(@sent);
    my $recv = start(qw(recv q));
    my @read = map { $recv->line } 1 .. 20;
    $recv->signal('USR1');
    my ( $status, $rest ) = @{ $recv->finish };
    is $status, 128 + SIGUSR1, 'ends it';
    accounts_for \@sent, [ @read, split /^/x, $rest ], 'and loses nothing';
    $mq->length;    # sends this process's own deletes
    ok eventually(
        sub {
            !grep { /\AMEMQUEUE_q\d/x } keys %{ $server->expiries };
        }
        ),
        'nor leaves anything';
};

subtest 'a reader that stops' => sub {
    plan skip_all => 'only Linux tells what has been read from a pipe' if $^O ne 'linux';
    my @sent = ( 1 .. 5000 );
    for my $count ( 0, 1, 3, 100, 3000, 4999 ) {
        $mq->send_many(@sent);
        my $recv = start(qw(recv q));
        my @read = map { $recv->line } 1 .. $count;
        $recv->has_output;
        $recv->close_output;
        is_deeply $recv->finish, [ 0, q{}, q{} ], "after $count lines";
        accounts_for \@sent, \@read, 'loses none';
    }

    $mq->send_many(@sent);
    my $recv = start(qw(recv q));
    my @read;
    while ( @read < 10 && $recv->has_output ) {
        sleep 0.02;
        push @read, $recv->line;
    }
    $recv->has_output;
    is $mq->length, @sent - 11, 'a slow one is only one message behind';
    $recv->signal('INT');
    $recv->close_output;
    is $recv->finish->[0], 128 + SIGINT, 'and if ^C ends both';
    accounts_for \@sent, \@read, 'that one is kept';

    @sent = ( "\x{263a}" x 1e6, "\x{263a}" );
    MemQueue->new( 'q', { compress_threshold => 100 } )->send_many( 'first', @sent );
    $recv = start(qw(recv q));
    $recv->line;
    $recv->has_output;
    $recv->close_output;
    $recv->finish;
    ok eq_array( [ sort @{ drain($mq) } ], [ sort @sent ] ),
        'a half-written message goes back as it was stored';

    my $doomed = TestServer->new;
    MemQueue->new( 'q', $doomed->address )->send('last');
    $recv = start( qw(recv q --servers), $doomed->address );
    $recv->has_output;
    $doomed->stop;
    $recv->close_output;
    fails $recv->finish, 'lost';
};

done_testing;
