# memqueue: its command line, and the commands that are one call of the library.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use JSON::PP qw(decode_json);
use MemQueue;
use Test::More;
use TestCommand qw(fails memqueue);
use TestKit     qw(memcached_or_skip);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;
my $mq = MemQueue->new('q');

my @VERBS = qw(send recv lock length stats peek clear);

# The least that makes a verb's command line whole.
my %TAIL_OF = ( lock => ['true'], send => ['x'] );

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
        for @VERBS;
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
