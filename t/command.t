# memqueue: its command line, and the commands that are one call of the library.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use JSON::PP qw(decode_json);
use MemQueue;
use Test::More;
use TestCommand qw(fails memqueue);
use TestKit     qw(drain memcached_or_skip);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;
my $mq = MemQueue->new('q');

my @VERBS = qw(send recv work lock length stats peek failures retry move clear delete);

# The least that makes a verb's command line whole.
my %TAIL_OF = ( lock => ['true'], move => [qw(--to /elsewhere)], send => ['x'] );

subtest 'length, stats, peek and clear' => sub {
    $mq->send_many( "\x{43f}", { n => 1 }, "two\nlines" );
    is_deeply memqueue(qw(length q)), [ 0, "3\n", q{} ], 'length';
    is memqueue(qw(--namespace other: length q))->[1], "0\n", 'in a namespace';
    like memqueue(qw(stats q))->[1], qr/^length\s+3\n.*^skipped\s+0$/msx, 'stats';
    my $json = memqueue(qw(stats q --json))->[1];
    is_deeply decode_json($json), $mq->stats, 'as JSON';
    like $json, qr/\A[{](?:"\w+":\d+,?)+[}]\n\z/x, 'with numbers';

    is_deeply memqueue(qw(peek q)), [ 0, qq(\xd0\xbf\n{"n":1}\ntwo\nlines\n), q{} ], 'peek';
    is memqueue(qw(peek q -0 --max 2))->[1], qq(\xd0\xbf\0{"n":1}\0), 'at the first';
    is_deeply [ memqueue(qw(clear q)), $mq->length ], [ [ 0, "3\n", q{} ], 0 ], 'clear';
    is_deeply memqueue(qw(peek q)), [ 1, q{}, q{} ], 'nothing to peek at';
};

subtest 'the commands that only look' => sub {
    my $before = $server->statistic('total_items');
    is_deeply [ map { memqueue( $_, 'typo' )->[0] } qw(length stats peek failures) ],
        [ 0, 0, 1, 0 ],
        'find a mistyped queue empty';
    is $server->statistic('total_items'), $before, 'and write nothing';
};

subtest 'failures and retry' => sub {
    $mq->send_many( "two\nlines\t\\", { n => 1.5 }, "\x{43f}" );
    my @jobs = map { $mq->reserve } 1 .. 3;
    my @ids  = map { $_->id } @jobs;
    shift(@jobs)->fail($_) for "no\nluck", '42', "\x{43e}\x{439}";

    my @lines = split /^/x, memqueue(qw(failures q))->[1];
    is_deeply [ map { s/\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\t//rx } @lines ],
        [
        "$ids[0]\t1\tno\\nluck\ttwo\\nlines\\t\\\\\n", qq($ids[1]\t1\t42\t{"n":1.5}\n),
        "$ids[2]\t1\t\xd0\xbe\xd0\xb9\t\xd0\xbf\n"
        ],
        'a line for each';
    @lines = split /^/x, memqueue(qw(failures q --json))->[1];
    is_deeply [ map { decode_json($_) } @lines ], [ $mq->failures(9) ], 'as JSON';
    is $lines[1] =~ s/"time":\K[\d.]+/0/rx,
        qq({"attempts":1,"body":{"n":1.5},"error":"42","id":$ids[1],"time":0}\n), 'with numbers';
    is memqueue(qw(failures q --json --max 1))->[1], $lines[0], 'the oldest';

    is_deeply [ map { memqueue( qw(retry q), @{$_} )->[1] } [qw(--max 1)], [], [] ],
        [ "1\n", "2\n", "0\n" ], 'retry';
    is_deeply drain($mq), [ "two\nlines\t\\", { n => 1.5 }, "\x{43f}" ], 'brings them back';

    $mq->failed_queue->send('bare');
    like memqueue(qw(failures q))->[1], qr/\A-\t.*\tbare\n\z/x, 'one that has no time';
};

subtest 'move and delete' => sub {
    my $other = TestServer->new;
    my $there = MemQueue->new( 'q', $other->address, { namespace => 'n:' } );
    my $here  = MemQueue->new( 'q', { namespace => 'n:' } );
    my @move  = qw(--namespace n: move q --to);
    $here->send_many( 'a', ['b'], "\x{43f}" );
    fails memqueue( @move, '/nonexistent' ),   'cache error: /nonexistent';
    fails memqueue( @move, q{} ),              'bad server';
    fails memqueue( @move, $server->address ), 'cannot be moved to itself';
    is_deeply memqueue( @move, $other->address, qw(--max 1) ), [ 0, "1\n", q{} ], 'move one';
    is_deeply memqueue( @move, $other->address ),              [ 0, "2\n", q{} ], 'and the rest';
    is_deeply [ $here->length, drain($there) ], [ 0, [ 'a', ['b'], "\x{43f}" ] ], 'as they were';

    $other->restart;
    local $ENV{MEMQUEUE_SERVERS} = $other->address;
    memqueue(qw(send q a b));
    memqueue(qw(send q --delay 100 c));
    MemQueue->new('q')->reserve->fail('no luck');
    like memqueue(qw(stats q))->[1], qr/\Alength\s+1\nreserved\s+0\ndelayed\s+1\nfailed\s+1\n/x,
        'a queue in use';
    is_deeply memqueue(qw(delete q)), [ 0, q{}, q{} ], 'delete';
    is scalar( grep { $_ == -1 } values %{ $other->expiries } ), 0, 'leaves no key for ever';
};

subtest 'misuse' => sub {
    my %cause_of = (
        q{}                             => 'no command given; see memqueue --help',
        'frob'                          => q{unknown command 'frob'},
        'send'                          => 'send needs a name; see memqueue send --help',
        'length q r'                    => 'one name',
        'length q --frob'               => 'unknown option: frob',
        'length q --name n'             => 'unknown option: name',
        'length q -n n'                 => 'unknown option: n',
        'length q --Servers s'          => 'unknown option: Servers',
        'length q -v'                   => 'unknown option: v',
        'length q --password secret'    => 'unknown option: password',
        'send q --json'                 => 'send has no option --json',
        'stats q -0'                    => 'stats has no option -0',
        'recv q --max'                  => 'max requires an argument',
        'recv q --max 0'                => '--max must be a whole number above 0',
        'recv q --max 1,000'            => q{not '1,000'},
        'recv q --wait 5s'              => '--wait must be a number of seconds',
        'recv q --wait nan'             => q{not 'nan'},
        'lock l'                        => 'lock needs a command',
        'move q'                        => 'move needs --to',
        'send q --delay soon'           => '--delay must be',
        'work q --timeout 0 -- true'    => '--timeout must be',
        'lock --hold 2592000 l true'    => '--hold must be a number of seconds up to 2591998',
        'lock l --'                     => 'lock needs a command',
        'lock --ttl 0 l true'           => '--ttl must be',
        'lock --hold -1 l true'         => '--hold must be',
        'lock --hold inf l true'        => '--hold must be',
        'lock --limit 1001 l true'      => 'limit must be',
        'lock --busy-status 256 l true' => '--busy-status must be',
    );
    fails memqueue(split),              $cause_of{$_} for sort keys %cause_of;
    fails memqueue( 'length', "a\nb" ), 'control character';
};

subtest 'a server that is down' => sub {
    fails memqueue( qw(--servers /nonexistent), $_, 'q', @{ $TAIL_OF{$_} // [] } ),
        'cache error: /nonexistent'
        for grep { $_ ne 'work' } @VERBS;
};

subtest 'a login' => sub {
    local @ENV{qw(MEMQUEUE_USERNAME MEMQUEUE_PASSWORD)} = qw(shell sesame-7);
    my $guarded = eval { TestServer->with_text_login(qw(shell sesame-7)) }
        or plan skip_all => 'this memcached has no -Y';
    local $ENV{MEMQUEUE_SERVERS} = $guarded->address;
    memqueue(qw(send q hello));
    is_deeply memqueue(qw(recv q)),          [ 0, "hello\n", q{} ], 'comes from the environment';
    is_deeply memqueue(qw(lock l echo ran)), [ 0, "ran\n",   q{} ], 'also for a lock';

    local $ENV{MEMQUEUE_PASSWORD} = 'sesame-8';
    my $refusal = memqueue(qw(length q));
    fails $refusal, 'login';
    unlike $refusal->[2], qr/sesame/x, 'and does not show the password';
};

subtest 'help' => sub {
    like memqueue('--help')->[1], qr/memqueue[ ]recv.*--servers.*EXIT[ ]STATUS/isx, 'in general';
    for my $verb (@VERBS) {
        my ( $status, $help ) = @{ memqueue( $verb, '--help' ) };
        like "$status $help", qr/\A0[ ]memqueue[ ]$verb[ ].*\n\n[ ]+[A-Z]/sx, "for $verb";
    }
    is memqueue('--version')->[1], "memqueue $MemQueue::VERSION\n", 'version';
};

done_testing;
