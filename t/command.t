use 5.014;
use strict;
use warnings;

use lib 't/lib';
use JSON::PP qw(decode_json);
use MemQueue;
use POSIX ();
use Test::More;
use TestKit     qw(drain eventually memcached_or_skip run_perl);
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();
local $ENV{MEMQUEUE_SERVERS} = $server->address;
my $mq = MemQueue->new('q');

sub feed {
    my ( $input, @arguments ) = @_;
    return [ run_perl( $input, 'bin/memqueue', @arguments ) ];
}

sub memqueue {
    my (@arguments) = @_;
    return feed( q{}, @arguments );
}

# The command with a pipe to it ('|-') or from it ('-|').
sub piped {
    my ( $direction, @arguments ) = @_;
    my $pid = open my $pipe, $direction, $^X, ( map { "-I$_" } @INC ), 'bin/memqueue', @arguments  ## no critic (RequireBriefOpen)
        or die "open: $!\n";
    $pipe->autoflush(1);
    return ( $pipe, $pid );
}

sub fails {
    my ( $result, $cause ) = @_;
    is $result->[0], 2, "fails: $cause";
    return like $result->[2], qr/\Amemqueue:[ ](?!.*[ ]line[ ]\d+[.]$).*\Q$cause\E.*\n\z/x,
        'in one line';
}

subtest 'send' => sub {
    is_deeply memqueue(qw(send q one -- -two)), [ 0, q{}, q{} ], 'arguments';
    is_deeply drain($mq),                       [qw(one -two)],  'are messages';
    my %lines_of = (
        q{}                 => [],
        "\n"                => [q{}],
        "a\n\nb\n"          => [ 'a', q{}, 'b' ],
        "a\r\nb\r\nc"       => [qw(a b c)],
        "\xef\xbb\xbfa\r\n" => ['a'],
        " \xff\0\ta\rb \n0" => [ " \xff\0\ta\rb ", '0' ],
    );
    for my $input ( sort keys %lines_of ) {
        is_deeply [ feed( $input, qw(send q) )->[0], drain($mq) ], [ 0, $lines_of{$input} ],
            'lines';
    }
    feed( join( q{}, map { "$_\r\n" } 1 .. 100_000 ), qw(send q) );
    ok eq_array( [ $mq->recv_many(1e6) ], [ 1 .. 100_000 ] ), 'many of them';

    my ($pipe) = piped(qw(|- send q));
    print {$pipe} "slow\npar";
    is $mq->recv_wait(10), 'slow', 'a line is not held back';
    print {$pipe} 'tial';
    ok close($pipe) && $mq->recv eq 'partial', 'nor cut';

    fails feed( "a\nb\n" . 'x' x 2e6 . "\nc\n", qw(send q) ),
        'too large for the server; 2 sent; not sent: line 3 and all after it';
    is_deeply drain($mq), [qw(a b)], 'as it says';
};

subtest 'recv' => sub {
    is_deeply memqueue(qw(recv q)),            [ 1, q{}, q{} ], 'an empty queue';
    is_deeply memqueue(qw(recv q --wait 0.3)), [ 1, q{}, q{} ], 'also after a wait';
    my $cycle = bless { list => [ 1, \'a' ] }, 'Some::Class';
    $cycle->{self} = $cycle;
    $mq->send_many( 'empty', "\x{43f}", { key => "\x{43f}" }, $cycle, 1 .. 3 );
    delete $cycle->{self};
    is_deeply memqueue(qw(recv --max 4 q)),
        [ 0, qq(empty\n\xd0\xbf\n{"key":"\xd0\xbf"}\n{"list":[1,"a"],"self":null}\n), q{} ],
        'at most 4';
    is memqueue(qw(recv q))->[1], "1\n2\n3\n", 'the rest';

    my ($pipe) = piped(qw(-| recv q --wait inf));
    $mq->send('awaited');
    is scalar readline $pipe, "awaited\n", 'prints a message as it comes';
    ok close $pipe, 'and stops cleanly when its output closes';

    my @sent = map { $_ . 'x' x 1000 } 1000 .. 2999;
    $mq->send_many(@sent);
    ( $pipe, my $pid ) = piped(qw(-| recv q));
    eventually sub { $mq->length < 1950 };
    sleep 0.3;
    cmp_ok $mq->length, '>', 1500, 'a slow reader leaves the backlog in the queue';
    kill 'USR1', $pid;
    my @read = map { /(.*)\n/x } readline $pipe;
    ok !close($pipe) && ( $? & 127 ) == POSIX::SIGUSR1,     'a signal ends it';
    ok eq_array( [ sort @read, @{ drain($mq) } ], \@sent ), 'and loses nothing';
    is $server->statistic('curr_items'), 2, 'nor leaves anything';

    @sent = ( "\x{263a}" x 1e6, "\x{263a}" );
    MemQueue->new( 'q', { compress_threshold => 100 } )->send_many( 'first', @sent );
    ($pipe) = piped(qw(-| recv q));
    read $pipe, my $start, 10;
    ok close($pipe) && eq_array( drain($mq), \@sent ),
        'what it cannot write goes back as it was stored';
};

subtest 'length, stats and clear' => sub {
    $mq->send_many( 1 .. 3 );
    is_deeply memqueue(qw(length q)), [ 0, "3\n", q{} ], 'length';
    is memqueue(qw(--namespace other: length q))->[1], "0\n", 'in a namespace';
    like memqueue(qw(stats q))->[1], qr/^length\s+3\n.*^skipped\s+0$/msx, 'stats';
    is_deeply decode_json( memqueue(qw(stats q --json))->[1] ), $mq->stats,               'as JSON';
    is_deeply [ memqueue(qw(clear q)), $mq->length ],           [ [ 0, "3\n", q{} ], 0 ], 'clear';
};

subtest 'lock' => sub {
    my $lock = MemQueue::Lock->new('l');
    my @perl = ( qw(--), $^X, '-e' );
    is_deeply memqueue( qw(lock l), @perl, 'print @ARGV; exit 7', '$HOME; *' ),
        [ 7, '$HOME; *', q{} ],
        'runs a command without a shell';
    is memqueue( qw(lock l), @perl, 'kill 9, $$' )->[0], 137,   'passes on its signal';
    is memqueue(qw(lock l -- /nonexistent))->[0],        127,   'or its absence';
    is $lock->owner,                                     undef, 'and releases';

    $lock->acquire;
    like join( q{|}, @{ memqueue( qw(lock --wait 0.1 l), @perl, 'print 1' ) } ),
        qr/\A1[|][|].*busy.*$$/x, 'busy';
    $lock->release;

    my $patient = '$| = 1; $SIG{TERM} = sub { print "term\n"; exit 3 }; print "ready\n"; sleep 30';
    my ( $pipe, $pid ) = piped( qw(-| lock --ttl 0.3 l), @perl, $patient );
    readline $pipe;
    ok !$lock->acquire( wait => 3.3 ), 'renews the lock';
    kill 'TERM', $pid;
    is_deeply [ scalar readline($pipe), close($pipe) || $? >> 8 ], [ "term\n", 3 ],
        'passes signals on';

    my $thief = "use MemQueue; \$| = 1; \$SIG{TERM} = sub { print 'term'; exit }; "
        . q{MemQueue::Lock->new('l')->force_release; sleep 30};
    my $result = memqueue( qw(lock l --), $^X, ( map { "-I$_" } @INC ), '-e', $thief );
    fails $result, 'the lock was lost';
    is $result->[1], 'term', 'and the command is stopped';

    my $doomed   = TestServer->new;
    my $stubborn = '$SIG{TERM} = "IGNORE"; kill 9, shift; sleep 4; print "outlived"';
    $result = memqueue( '--servers', $doomed->address, qw(lock --ttl 1 l),
        @perl, $stubborn, $doomed->pid );
    fails $result, 'could not be renewed';
    is $result->[1], q{}, 'the command does not outlive the lock';
};

subtest 'errors' => sub {
    fails memqueue(),                        'no command';
    fails memqueue('frob'),                  q{unknown command 'frob'};
    fails memqueue('send'),                  'needs a name';
    fails memqueue(qw(length q r)),          'one name';
    fails memqueue(qw(length q --frob)),     'unknown option: frob';
    fails memqueue(qw(send q --json)),       'no option --json';
    fails memqueue(qw(recv q --max 0)),      '--max must be';
    fails memqueue(qw(recv q --wait soon)),  'wait must be';
    fails memqueue(qw(lock l)),              'needs a command';
    fails memqueue(qw(lock --ttl 0 l true)), 'ttl must be';
    fails memqueue( 'length', "a\nb" ),      'control character';
    fails memqueue( qw(--servers /nonexistent), $_, 'q', /send|lock/x ? 'true' : () ),
        'cache error: /nonexistent'
        for qw(send recv length stats clear lock);
    like memqueue('--help')->[1], qr/memqueue[ ]recv.*EXIT[ ]STATUS/isx, 'help';
    is memqueue('--version')->[1], "memqueue $MemQueue::VERSION\n", 'version';
};

done_testing;
