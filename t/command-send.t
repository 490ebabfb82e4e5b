# memqueue send
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use Encode qw(encode);
use MemQueue;
use Test::More;
use TestCommand qw(fails feed memqueue start);
use TestKit     qw(drain memcached_or_skip now);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;
my $mq = MemQueue->new('q');

sub becomes {
    my ( $input, $messages, $name, @options ) = @_;
    return is_deeply [ feed( $input, qw(send q), @options ), drain($mq) ],
        [ [ 0, q{}, q{} ], $messages ], $name;
}

subtest 'arguments' => sub {
    becomes "unread\n", [ 'one', q{}, '-two', '--' ], 'are messages', 'one', q{}, qw(-- -two --);
    local $ENV{PERL_UNICODE} = 'SDA';
    becomes q{}, ["\xc3\xa9"], 'and bytes, whatever Perl is told', "\xc3\xa9";
    becomes "\xc3\xa9\n", ["\xc3\xa9"], 'as is the input';
};

subtest 'lines' => sub {
    becomes q{},                  [],                        'none';
    becomes "\n",                 [q{}],                     'an empty one';
    becomes "a\n\nb\n",           [ 'a', q{}, 'b' ],         'LF';
    becomes "a\r\nb\r\nc",        [qw(a b c)],               'CRLF, and no end';
    becomes "\xef\xbb\xbfa\r\n",  ['a'],                     'a UTF-8 byte order mark';
    becomes " \xff\0\ta\rb \n0",  [ " \xff\0\ta\rb ", '0' ], 'any other bytes';
    becomes "key\0value\nk\0v\n", [ "key\0value", "k\0v" ],  'NULs that are not UTF-16';
    feed( join( q{}, map { "$_\r\n" } 1 .. 100_000 ), qw(send q) );
    ok eq_array( [ $mq->recv_many(1e6) ], [ 1 .. 100_000 ] ), 'many of them';

    my $send = start(qw(send q));
    $send->type("slow\npar");
    is $mq->recv_wait(10), 'slow', 'a line is not held back';
    $send->type('tial');
    is_deeply [ $send->finish->[0], drain($mq) ], [ 0, ['partial'] ], 'nor cut';
};

subtest '-0' => sub {
    becomes "a\nb\r\n\0\0c\rd", [ "a\nb\r\n", q{}, "c\rd" ], 'keeps line ends',         '-0';
    becomes "a\0b\0c\0",        [qw(a b c)],                 'is not taken for UTF-16', '-0';
};

subtest '--delay' => sub {
    my $start = now();
    is_deeply feed( "a\nb\n", qw(send q --delay 1) ), [ 0, q{}, q{} ], 'takes lines';
    is memqueue(qw(recv q --wait 10 --max 2))->[1], "a\nb\n", 'which arrive';
    cmp_ok now() - $start, '>=', 1, 'after that time';
    fails feed( "a\n" . 'x' x 2e6, qw(send later --delay 100) ), '1 sent; not sent: line 2 and all';
};

subtest '--packed' => sub {
    my $before = $server->statistic('total_items');
    feed( join( q{}, map { "$_\n" } 1 .. 1000 ), qw(send q --packed) );
    cmp_ok $server->statistic('total_items') - $before, '<', 100, 'stores few items';
    is memqueue(qw(recv q --max 3))->[1], "1\n2\n3\n", 'of which recv takes what it is asked to';
    is_deeply drain($mq), [ 4 .. 1000 ], 'and leaves the rest';
};

subtest 'input that would become the wrong messages' => sub {
    for my $encoding (qw(UTF-16LE UTF-16BE UTF-32LE UTF-32BE)) {
        my $family = substr $encoding, 0, 6;
        my $input  = encode( $encoding, "\x{feff}one\r\ntwo\r\n" );
        fails feed( $input, qw(send q), @{$_} ), "with iconv -f $family -t UTF-8; 0 sent"
            for [], ['-0'];
    }
    for my $encoding (qw(UTF-16LE UTF-16BE)) {
        fails feed( encode( $encoding, $_ ), qw(send q) ), "the input is $encoding"
            for "one\r\ntwo\r\n", 'one', "\x{434}\x{430}\n\x{43d}\x{435}\x{442}\n",
            "\x{4e0a}\x{6d77}\r\n";
    }
    fails feed( encode( $_, "one\ntwo\n" ), qw(send q) ), "the input is $_"
        for qw(UTF-32LE UTF-32BE);
    fails feed( $_, qw(send q) ), q{CR alone; convert it first, with tr '\r' '\n'}
        for "one\rtwo\r", "one\rtwo", "line\r" x 100_000;
    is $mq->length, 0, 'is not sent';
};

subtest 'standard input that is closed' => sub {
    my @send = ( $^X, ( map { "-I$_" } @INC ), qw(bin/memqueue send q) );
    is system( 'sh', '-c', 'exec "$@" <&-', 'sh', @send ), 0, 'is empty';
    is $mq->length,                                        0, 'and is not the program itself';
};

subtest 'a message that is not stored' => sub {
    fails feed( "a\nb\n" . 'x' x 2e6 . "\nc\n", qw(send q) ),
        'too large for the server; 2 sent; not sent: line 3 and all after it';
    is_deeply drain($mq), [qw(a b)], 'as it says';
    fails feed( "a\0" . 'x' x 2e6, qw(send q -0) ), '1 sent; not sent: message 2 and all after it';
    is_deeply drain($mq), ['a'], 'also with -0';
};

done_testing;
