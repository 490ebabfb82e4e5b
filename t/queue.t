# The original four methods, and what they put on the server.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name run_perl warnings_of);

my $server  = memcached_or_skip();
my $address = $server->address;

sub next_item {
    my ($mq) = @_;
    return [ $server->item( $mq->{name} . ( $server->item( $mq->{tail} ) + 1 ) ) ];
}

subtest 'first in, first out, and nothing left behind' => sub {
    my $mq = MemQueue->new( 'first', $address );
    is_deeply + { %{$mq} },
        { name => 'MEMQUEUE_first', head => 'MEMQUEUE_first_head', tail => 'MEMQUEUE_first_tail' },
        'fields';
    like scalar $server->item( $mq->{head} ), qr/\A\d{16}\z/x, 'numbers start at the time';
    is $mq->recv,   'empty', 'empty';
    is $mq->length, 0,       'length 0';
    is_deeply [ map { $mq->send("m$_") } 1 .. 500 ], [ (1) x 500 ], 'send returns 1';
    is_deeply [ $mq->send(undef), $mq->send ],       [],            'and nothing for undef';
    is $mq->length, 500, 'length';
    is_deeply [ map { $mq->recv } 1 .. 500 ], [ map { "m$_" } 1 .. 500 ], 'in order';
    is $mq->recv,  'empty', 'empty again';
    is $mq->error, undef,   'which is no error';
    is $server->statistic('curr_items'), 4,
        'only the counters, the signpost and the solo run remain';

    $mq->send('last');
    $mq->recv;
    undef $mq;
    is $server->item('MQ:solo:MEMQUEUE_first'), undef, 'the end of the object closes the run';
    is $server->statistic('curr_items'),        3,     'and leaves no message';
};

subtest 'messages' => sub {
    my $mq     = MemQueue->new( name(), $address );
    my $binary = join q{}, map { chr } 0 .. 255;
    for my $text ( q{}, '0', 'empty', $binary, "a\r\nEND\r\n", 42, 1.50, 1e21, *STDOUT, 'x' x 1e6 )
    {
        $mq->send($text);
        ok next_item($mq)->[1] == 0 && $mq->recv eq "$text", length("$text") . ' plain bytes';
    }

    utf8::upgrade( my $upgraded = "caf\xe9" );
    $mq->send($_) for $upgraded, "\x{43f}", "\x{43f}";
    is_deeply next_item($mq),           [ "caf\xc3\xa9", 4 ], 'characters are stored as UTF-8';
    is_deeply [ $mq->recv, $mq->recv ], [ "caf\xe9",     "\x{43f}" ], 'and come back as characters';
    my $bytes = MemQueue->new( substr( $mq->{name}, 9 ), $address, { utf8 => 0 } );
    is $bytes->recv, "\xd0\xbf", 'or as bytes';

    my $cycle = { list => [ 1, "\x{43f}" ], object => bless( [], 'Some::Class' ) };
    $cycle->{self} = $cycle;
    local $@ = 'untouched';
    $mq->send($cycle);
    my $copy = $mq->recv;
    is "$@", 'untouched', 'the last error is kept';
    is_deeply $copy, $cycle, 'a deep copy';
    isa_ok $copy->{object}, 'Some::Class';
    delete $_->{self} for $cycle, $copy;
    $mq->send( [] );
    is next_item($mq)->[1], 1, 'a reference has flag 1';
};

subtest 'compression' => sub {
    my $name   = name();
    my $writer = MemQueue->new( $name, [$address], compress_threshold => 100 );
    my $reader = MemQueue->new( $name, $address );
    srand 1;
    my $noise = join q{}, map { chr rand 256 } 1 .. 500;
    for (
        [ 'a' x 99,        0 ],
        [ 'a' x 100,       2 ],
        [ $noise,          0 ],
        [ [ 'a' x 500 ],   3 ],
        [ "\x{43f}" x 500, 6 ]
        )
    {
        my ( $message, $flags ) = @{$_};
        $writer->send($message);
        is next_item($writer)->[1], $flags, "flags $flags";
        is_deeply $reader->recv, $message, 'any reader inflates';
    }
};

subtest 'a message that cannot be sent leaves no hole' => sub {
    my $mq = MemQueue->new( name(), $address );
    like death_of( sub { $mq->send( \&name ) } ), qr/Can't[ ]store[ ]CODE/x, 'code dies';
    ok !$mq->send( 'x' x 2e6 ), 'too large is false';
    like $mq->error,                                 qr/too[ ]large/x, 'with the cause';
    like death_of( sub { $mq->send( 'x' x 2e6 ) } ), qr/too[ ]large/x, 'and dies in void context';
    is $mq->length, 0,     'nothing is counted';
    is $mq->error,  undef, 'error is about the last call';

    my $largest = 2**20 - 59 - length( $mq->{name} ) - 16;
    ok !$mq->send( 'x' x ( $largest + 1 ) ), 'one byte too many';
    ok $mq->send( 'x' x $largest ),          'the largest that fits';
    is $mq->length,      1,        'is the only one';
    is length $mq->recv, $largest, 'and whole';
};

subtest 'a message that cannot be decoded costs no other' => sub {
    my $mq = MemQueue->new( name(), $address );
    for my $flags ( 1, 2, 4 ) {
        $mq->send($_) for qw(before broken after);
        $server->put( $mq->{name} . ( $server->item( $mq->{head} ) - 1 ), "\xffjunk", $flags );
        my @got;
        my @warnings = warnings_of sub { @got = $flags == 2 ? $mq->recv_many(9) : @{ drain($mq) } };
        is_deeply \@got, [qw(before after)], "flags $flags";
        like "@warnings", qr/cannot[ ]be[ ]decoded/x, 'a warning';
        is_deeply drain( $mq->failed_queue ), ["\xffjunk"], 'its bytes are in the failed queue';
    }
};

subtest 'names' => sub {
    my ( $test, $test2 ) = map { MemQueue->new( $_, $address ) } qw(test test2);
    $test2->send("two $_") for 1 .. 10;
    $test->send("one $_")  for 1 .. 30;
    is_deeply drain($test2), [ map { "two $_" } 1 .. 10 ], 'test2 is safe from test';

    for my $name ( q{}, '0', "th\xe9", "th\xc3\xa9", "\x{43f}", 'n' x 225, 'n' x 236 ) {
        MemQueue->new( $name, $address )->send('hello');
        is( MemQueue->new( $name, $address )->recv, 'hello', length($name) . ' characters' );
    }

    my $long = MemQueue->new( 'l' x 236, $address );
    $server->put( $_, 99_998 ) for @{$long}{qw(head tail)};
    $long->send($_) for qw(fits beyond);
    is_deeply drain($long), [qw(fits beyond)], 'numbers that no longer fit get shorter keys';

    for my $length ( 226, 230, 235 ) {
        my @queues = map { MemQueue->new( 'c' x $length . $_, $address ) } q{}, 1;
        $queues[$_]->send_many( ($_) x 30 ) for 0, 1;
        is_deeply [ map { drain($_) } @queues ], [ [ (0) x 30 ], [ (1) x 30 ] ],
            "names of $length bytes do not collide";
    }
};

subtest 'server lists' => sub {
    local $ENV{MEMQUEUE_SERVERS} = " $address ,";
    my %forms = (
        string      => [$address],
        list        => [ $address, $address ],
        array       => [ [$address] ],
        'lone pair' => [ [ [ $address, 2 ] ] ],
        mixed       => [ [ $address, [ $address, 3 ], [ '/nonexistent', 0 ] ] ],
        replaced    => [ ['/nonexistent'], servers => [$address] ],
        named       => [ servers                   => [$address] ],
        hash        => [ { servers => [$address] } ],
        environment => [],
    );
    my $reader = MemQueue->new( 'forms', $address );
    for my $form ( sort keys %forms ) {
        MemQueue->new( 'forms', @{ $forms{$form} } )->send($form);
        is $reader->recv, $form, $form;
    }
    my @warnings =
        warnings_of sub { MemQueue->new( 'forms', [$address], ['/nonexistent'] )->send(1) };
    is_deeply [ scalar @warnings, $reader->recv ], [ 1, 1 ], 'a second array is ignored, aloud';
};

subtest 'namespace and readonly' => sub {
    my $mq = MemQueue->new( 'spaced', [$address], namespace => 'ns:' );
    $mq->send('inside');
    is $mq->{head}, 'MEMQUEUE_spaced_head', 'the fields have no namespace';
    ok $server->item('ns:MEMQUEUE_spaced_head'), 'the keys have';
    MemQueue->new( 'zero', [$address], namespace => '0' );
    ok $server->item('MEMQUEUE_zero_head'), '0 is none';

    my $watcher = MemQueue->new( 'spaced', $address, namespace => 'ns:', readonly => 1 );
    is_deeply [ $watcher->length, $watcher->peek ], [ 1, 'inside' ], 'readonly can look';
    like death_of( sub { $watcher->$_( $_ eq 'clear' ? () : 1 ) } ),
        qr/\Acache[ ]error.*readonly/x, "but not $_"
        for qw(send recv_many clear);
    is( MemQueue->new( 'absent', $address, { readonly => 1 } )->recv, 'empty',
        'no queue is empty' );
    is scalar $server->item('MEMQUEUE_absent_head'), undef, 'and is not created';
};

package Pausable {
    use parent -norequire, 'MemQueue';

    sub length {
        my ($self) = @_;
        return $self->{paused} ? 0 : $self->SUPER::length;
    }
}

subtest 'subclasses' => sub {
    my $mq = Pausable->new( name(), $address );
    isa_ok $mq, 'Pausable';
    $mq->send('hello');
    $mq->{paused} = 1;
    is $mq->recv, 'empty', 'recv asks an overridden length';
    $mq->{paused} = 0;
    is $mq->recv, 'hello', 'and goes by it';

    @{$mq}{qw(name head tail)} = qw(OWN_ OWN_h OWN_t);
    $mq->send('moved');
    is next_item($mq)->[0], 'moved', 'changed key fields take effect';
    $mq->{name} = "OWN\r\nflush_all\r\n";
    like death_of( sub { $mq->send(1) } ), qr/control[ ]character/x, 'and are checked';
};

my $tainting = <<'PERL';
my $mq = MemQueue->new( 'taint', shift );
$mq->send($_) for 'text', ['inner'];
print map { Scalar::Util::tainted($_) ? 'y' : 'n' } $mq->recv, $mq->recv->[0], $mq->recv;
PERL
is_deeply [ run_perl( q{}, qw(-T -MMemQueue -MScalar::Util -e), $tainting, $address ) ],
    [ 0, 'yyn', q{} ], 'messages are tainted';

done_testing;
