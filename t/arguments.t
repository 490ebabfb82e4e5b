# What constructors and methods refuse, and how. Needs no server.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Storable qw(dclone);
use Test::More;
use TestKit qw(death_of run_perl warnings_of);

my $NOWHERE = '/nonexistent/memcached.sock';

sub refused {
    my ( $code, $reason ) = @_;
    return like death_of($code), qr/\Q$reason\E.*[ ]at[ ]\Q${\ __FILE__}\E[ ]line[ ]\d+[.]\n\z/x,
        $reason;
}

subtest 'names' => sub {
    refused sub { MemQueue->new },                    'queue name required';
    refused sub { MemQueue->new( undef, $NOWHERE ) }, 'queue name required';
    for my $name ( 'a b', "a\tb", "a\0b", "a\n", "a\r\nflush_all", "a\x01", "a\x7f" ) {
        refused sub { MemQueue->new( $name, $NOWHERE ) }, 'space or control character';
        refused sub { MemQueue::Lock->new( $name, $NOWHERE ) }, 'space or control character';
        refused sub { MemQueue::Cell->new( $name, $NOWHERE ) }, 'space or control character';
    }
    refused sub { MemQueue->new( 'n' x 237, $NOWHERE ) }, 'too long for a memcached key, by 1';
    refused sub { MemQueue->new( "\x{43f}" x 119, $NOWHERE ) },                 'too long';
    refused sub { MemQueue->new( 'n' x 236, $NOWHERE, { namespace => 'a' } ) }, 'too long';
    refused sub { MemQueue->new( 'q', $NOWHERE, { namespace => 'a b' } ) },     q{namespace 'a b'};
    refused sub { MemQueue::Lock->new( undef, $NOWHERE ) },     'lock name required';
    refused sub { MemQueue::Cell->new( q{}, $NOWHERE ) },       'cell key required';
    refused sub { MemQueue::Cell->new( 'k' x 251, $NOWHERE ) }, 'too long';
};

subtest 'servers' => sub {
    my %problem_of = (
        'localhost:0'     => 'port',
        'localhost:99999' => 'port',
        'localhost:abc'   => 'port',
        'localhost:'      => 'port',
        '[::1'            => 'brackets',
        '[host]:1'        => 'brackets',
        '[::1]1'          => 'port',
        ':11211'          => 'not host',
        '2'               => 'not host',
        'two words'       => 'not host',
        "host\0"          => 'NUL',
        q{}               => 'empty',
        '/' . 's' x 120   => 'too long for a socket',
    );
    refused sub { MemQueue->new( 'q', $_ ) },    $problem_of{$_} for sort keys %problem_of;
    refused sub { MemQueue->new( 'q', undef ) }, 'empty or undef';
    refused sub { MemQueue->new( 'q', [ [ $NOWHERE, 0 ] ] ) },  'no server has a weight';
    refused sub { MemQueue->new( 'q', [ [ $NOWHERE, -1 ] ] ) }, 'weight';
    isa_ok( MemQueue::Lock->new( 'l', $_ ), 'MemQueue::Lock', "with $_" )
        for 'localhost', '::1', '[::1]', '[::1]:1', ' localhost:1 , localhost:2 ';
};

subtest 'options' => sub {
    refused sub { MemQueue->new( 'q', $NOWHERE, { nmaespace => 1 } ) },
        q{unknown option 'nmaespace'};
    refused sub { MemQueue->new( 'q', $NOWHERE, { $_ => 'x' } ) }, "$_ must be"
        for qw(compress_threshold connect_timeout select_timeout max_messages max_attempts);
    refused sub { MemQueue->new( 'q', $NOWHERE, { max_attempts => 0 } ) }, 'above 0';

    my @warnings = warnings_of sub { MemQueue->new( 'q', [$NOWHERE], colour => 1, debug => 1 ) };
    is scalar @warnings, 1, 'one warning for the pairs';
    like $warnings[0], qr/unknown[ ]option[ ]'colour'.*\Q${\ __FILE__}\E/x,
        'which names the option';

    refused sub { MemQueue::Lock->new( 'l', $NOWHERE, { ttl => $_ } ) }, 'ttl must be a number'
        for 0, -1, 'soon', q{}, 9**9**9 / 9**9**9;
    refused sub { MemQueue::Lock->new( 'l', $NOWHERE, { ttl => $_ } ) }, 'over 30 days as a date'
        for 31 * 86_400, time + 60, 9**9**9;
};

subtest 'method arguments' => sub {
    my $mq = MemQueue->new( 'q', $NOWHERE );
    refused sub { $mq->recv_wait($_) },                    'wait must be' for undef, -1, 'x', [];
    refused sub { $mq->recv_many($_) },                    'max must be'  for undef, -1, 1.5;
    refused sub { $mq->recv_many( 1, 'wait' ) },           'name => value pairs';
    refused sub { $mq->recv_many( 1, ttl => 1 ) },         q{unknown option 'ttl'};
    refused sub { $mq->reserve( after => 1 ) },            q{unknown option 'after'};
    refused sub { $mq->send_many( 1, undef ) },            'message 2 is undef';
    refused sub { $mq->lock('l') },                        'void context';
    refused sub { $mq->cell('c')->lock },                  'void context';
    refused sub { my $lock = $mq->lock( 'l', tll => 1 ) }, q{unknown option 'tll'};
    refused sub { $mq->work('code') },                     'work needs a code reference';
    refused sub { $mq->cell('c')->set(undef) },            'cannot hold undef';
    refused sub {
        $mq->work( sub { }, ttl => 0 );
    }, 'ttl must be';
};

subtest 'extra arguments' => sub {
    my $mq = MemQueue->new( 'q', $NOWHERE );
    for my $method (qw(send recv length)) {
        my @warnings = warnings_of sub { $mq->$method( undef, 'extra' ) };
        like $warnings[0], qr/extra[ ]arguments[ ]to[ ]$method.*\Q${\ __FILE__}\E/x,
            "warn in $method";
    }
};

subtest 'copied and forged objects' => sub {
    my $mq      = MemQueue->new( 'q', $NOWHERE );
    my $lock    = MemQueue::Lock->new( 'l', $NOWHERE );
    my $address = 0 + $mq;
    for my $forgery (
        dclone($mq),
        { %{$mq} },
        bless( \$address, 'MemQueue' ),
        $lock, undef, 'MemQueue'
        )
    {
        refused sub { MemQueue::recv($forgery) }, 'not a MemQueue object';
    }
    refused sub { MemQueue::Lock::release($_) }, 'not a MemQueue::Lock object'
        for $mq, dclone($lock);
    refused sub { MemQueue::Job::done($_) }, 'not a MemQueue::Job object' for $mq, {};
    delete $mq->{head};
    refused sub { $mq->length }, 'lost its name, head or tail';
};

subtest 'warnings' => sub {
    my $outage   = "MemQueue->new('q', '$NOWHERE')->recv";
    my %expected = (
        q{}                                      => 1,
        'use warnings;'                          => 1,
        'no warnings;'                           => 0,
        q{use warnings; no warnings 'MemQueue';} => 0,
    );
    for my $pragma ( sort keys %expected ) {
        my ( undef, undef, $errors ) = run_perl( q{}, '-MMemQueue', '-e', "$pragma $outage" );
        is $errors =~ tr/\n//, $expected{$pragma}, "under '$pragma'";
    }
};

is_deeply [ run_perl( q{}, '-w', "-M$_", '-e', 'MemQueue::Lock->can("acquire") or die' ) ],
    [ 0, q{}, q{} ], "$_ loads on its own"
    for qw(MemQueue MemQueue::Lock MemQueue::Cell);

done_testing;
