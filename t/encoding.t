# Serializers, compression, and messages that cannot be decoded.
use 5.014;
use strict;
use warnings;

use Compress::Zlib qw(memGunzip memGzip);
use File::Temp     ();
use lib 't/lib';
use MemQueue;
use Storable qw(nfreeze);
use Test::More;
use TestKit qw(death_of drain memcached_or_skip name run_perl take_ticket warnings_of);

my $server = memcached_or_skip();
sub fresh { return MemQueue->new( name(), $server->address, {@_} ) }

# Stores a message as another client would.
sub plant {
    my ( $mq, $bytes, $flags ) = @_;
    return $server->put( take_ticket( $server, $mq ), $bytes, $flags );
}

sub last_item {
    my ($mq) = @_;
    return [ $server->item( $mq->{name} . $server->item( $mq->{head} ) ) ];
}

# Runs a program that has the same queue in $mq.
sub elsewhere {
    my ( $mq, $program, @switches ) = @_;
    return run_perl(
        q{}, @switches, '-MMemQueue', '-e',
        "my \$mq = MemQueue->new(\@ARGV); $program",
        substr( $mq->{name}, length MemQueue::PREFIX ),
        $server->address
    );
}

package Hooked {
    our $ON_THAW = sub { };
    sub STORABLE_freeze { return q{} }
    sub STORABLE_thaw   { $ON_THAW->(); return }
}
sub Void::TO_JSON { return }
my $hooked = bless {}, 'Hooked';

my %receivers = (
    recv      => sub { $_[0]->recv },
    recv_wait => sub { $_[0]->recv_wait(1) },
    recv_many => sub { ( $_[0]->recv_many(5) )[0] },
    peek      => sub { my ($next) = $_[0]->peek;    $_[0]->clear; $next },
    reserve   => sub { my $job    = $_[0]->reserve; $job->done;   $job->body },
);

subtest 'JSON' => sub {
    my $mq = fresh( serializer => 'json', compress_threshold => 10 );
    for (
        [ { to => ["\x{43f}"] }, qq({"to":["\xd0\xbf"]}) ],
        [ "caf\xe9",             qq("caf\xc3\xa9") ],
        [ 42,                    '42' ],
        [ q{},                   '""' ],
        [ 'a' x 500,             q{"} . 'a' x 500 . q{"} ],
        )
    {
        my ( $message, $text ) = @{$_};
        for my $send (qw(send send_many)) {
            $mq->$send($message);
            is_deeply last_item($mq), [ $text, 0 ], "$send stores text with flags 0";
        }
        is_deeply drain($mq), [ $message, $message ], 'which comes back';
    }
    for my $method ( sort keys %receivers ) {
        plant $mq, '{ "from": "python" }', 16;
        is_deeply $receivers{$method}->($mq), { from => 'python' }, "$method reads foreign text";
    }
    my $cell = $mq->cell('json');
    $cell->set( [1] );
    $cell->update( sub { [ @{ $_[0] }, 2 ] } );
    is_deeply [ $server->item('json'), $cell->get ], [ '[1,2]', 0, [ 1, 2 ] ], 'a cell';
    like death_of( sub { $mq->send($hooked) } ), qr/encountered[ ]object.*\Q${\ __FILE__}\E/sx,
        'an object is refused';
    like death_of( sub { $mq->send( bless {}, 'Void' ) } ), qr/stands[ ]for[ ]undef/x,
        'also one that becomes null';
    my $infinity = 9**9**9;
    like death_of( sub { $mq->send( { 'a\\' => $_ } ) } ), qr/infinite[ ]or[ ]NaN/x, "so is $_"
        for $infinity, -$infinity, $infinity / $infinity;
    like death_of( sub { $mq->send( chr hex ) } ), qr/beyond[ ]Unicode/x, "and U+$_"
        for qw(D800 DFFF 110000 7FFFFFFF);
    my $harmless = [ 'Inf', q{"NaN" \\}, 'info', "\x{d7ff}\x{e000}\x{10fffd}" ];
    $mq->send($harmless);
    is_deeply $mq->recv, $harmless, 'but not their neighbours';

    local $Hooked::ON_THAW = sub { fail 'Storable ran' };
    my @broken = ( nfreeze($hooked), 'bare words', 'null' );
    plant $mq, $broken[$_], $_ ? 0 : 1 for 0 .. $#broken;
    my @warnings = warnings_of sub { is $mq->recv, 'empty', 'what is not JSON is passed over' };
    like "@warnings", qr/malformed[ ]JSON.*undef/sx, 'with the reasons';
    is_deeply drain( $mq->failed_queue ), \@broken, 'and is in the failed queue as it was';
};

subtest 'a serializer of your own' => sub {
    my $encode = sub { my $text = join q{,}, @{ $_[0] };     undef $_[0]; $text };
    my $decode = sub { die "no good\n" if $_[0] =~ s/\A!//x; [ split /,/x, $_[0] ] };
    my $mq     = fresh( serializer => [ $encode, $decode ], compress_threshold => 100 );
    for my $method ( sort keys %receivers ) {
        my @messages = ( [ 1, 2 ], ["\x{43f}"], [ 'a' x 500 ] );
        is_deeply [ map { $mq->send($_) && $receivers{$method}->($mq) } @messages ], \@messages,
            $method;
    }
    $mq->send_many( ['!bad'], [ 3, 4 ] );
    is_deeply last_item($mq), [ '3,4', 0 ], 'its text is stored as a plain string';

    local $SIG{__DIE__} = sub { fail 'a __DIE__ handler ran' };
    local $@ = 'untouched';
    my @warnings = warnings_of sub { is_deeply drain($mq), [ [ 3, 4 ] ], 'the decoder may die' };
    like "@warnings", qr/[(]no[ ]good[)]/x, 'which gives the reason';
    is $@,                      'untouched', 'and leaves $@ alone';
    is $mq->failed_queue->recv, '!bad',      'the message is kept whole';

    local $SIG{__DIE__} = undef;
    for my $result ( undef, [] ) {
        my $odd = fresh( serializer => [ sub { $result }, $decode ] );
        like death_of( sub { $odd->send(1) } ), qr/as[ ]a[ ]string/x, 'the encoder must give text';
    }
};

subtest 'gzip' => sub {
    my $mq = fresh( compress_threshold => 100 );
    for my $size ( 100, 2**15 - 1, 2**15, 2**16, 3e6 ) {
        my $message = substr 'some text ' x ( 1 + $size / 10 ), 0, $size;
        $mq->send($message);
        ok memGunzip( last_item($mq)->[0] ) eq $message, "$size bytes, as Cache::Memcached reads";
        plant $mq, memGzip($message), 2;
        ok eq_array( drain($mq), [ $message, $message ] ), 'and writes';
    }

    my $gzip = memGzip( 'a' x 500 );
    plant $mq, $_, 2 for q{}, substr( $gzip, 0, -9 ), $gzip =~ s/.(?=.{4}\z)/?/srx, $gzip;
    my @warnings = warnings_of sub { is_deeply drain($mq), [ 'a' x 500 ], 'after broken ones' };
    is scalar( grep { /gzip[ ]data[ ]is[ ]broken/x } @warnings ), 3, 'which are reported';
};

subtest 'the limit on inflating' => sub {
    my $mq    = fresh( compress_threshold => 100 );
    my $large = "\0" x ( 64 * 2**20 );
    $mq->send($large);
    ok $mq->recv eq $large, '64 MB travel';
    $large .= "\0";
    ok !$mq->send($large), 'one byte more is refused';
    like $mq->error, qr/too[ ]large/x, 'as too large';

    my $bomb = memGzip($large);
    $mq->send('before');
    plant $mq, $bomb, 2;
    $mq->send('after');
    my @warnings =
        warnings_of sub { is_deeply [ $mq->recv_many(3) ], [qw(before after)], 'or passed over' };
    like "@warnings", qr/more[ ]than[ ]64[ ]MB/x, 'with the reason';
    ok $mq->failed_queue->recv eq $bomb, 'and kept as it came';
};

subtest 'unknown flags' => sub {
    my $mq = fresh();
    plant $mq, 'text',           0x10000;
    plant $mq, nfreeze($hooked), 0x10001;
    is_deeply [ $mq->peek(2) ], [ 'text', {} ], 'are ignored';
    local $SIG{USR1} = sub { die "signal\n" };
    local $Hooked::ON_THAW = sub { kill 'USR1', $$ };
    is death_of( sub { $mq->recv_many(2) } ), "signal\n", 'a batch is left behind';

    my %keys = %{$mq};
    undef $mq;
    is last_item( \%keys )->[1], 0x10001, 'and goes back with them';
};

subtest 'a message whose decoding exits' => sub {
    my $mq = fresh();
    $mq->send_many( 'first', ['second'], $hooked, 'last' );
    my ($status) = elsewhere $mq, 'sub Hooked::STORABLE_thaw { exit 7 } $mq->recv_many(9)';
    is $status, 7, 'ends its receiver';
    is_deeply [ sort map { ref() ? @{$_} : $_ } @{ drain($mq) } ], [qw(first last second)],
        'the others go back';
    is $mq->failed_queue->length, 1, 'and it goes to the failed queue';
};

subtest 'a job whose decoding exits' => sub {
    my $mq = fresh();
    $mq->send_many( 'first', $hooked, ['last'] );
    my ($status) = elsewhere $mq, 'sub Hooked::STORABLE_thaw { exit 7 } $mq->reserve_many(9)';
    is $status, 7, 'ends its worker';
    is_deeply [ map { $mq->reserve( wait => 10 )->attempts } 1 .. 2 ], [ 1, 1 ],
        'the others lose no attempt';
    like + ( $mq->failures )[0]{error}, qr/exited[ ]while[ ]decoding/x, 'and it has failed';
};

subtest 'tied values' => sub {
    require Tie::Array;
    require Tie::Hash;
    require Tie::Scalar;
    tie my @array,  'Tie::StdArray';
    tie my %hash,   'Tie::StdHash';
    tie my $scalar, 'Tie::StdScalar';
    ( $array[0], $hash{key}, $scalar ) = 1 .. 3;
    my $cycle = { deep => [ \%hash ] };
    $cycle->{self} = $cycle;
    my @tied = ( \@array, \$scalar, $cycle );

    my $mq = fresh();
    $mq->send_many(@tied);
    is_deeply drain($mq), \@tied, 'work where their class is';
    $mq->send_many( @tied, 'plain' );
    my ( undef, $output, $errors ) = elsewhere $mq, 'print $mq->recv';
    is $output, 'plain', 'are passed over where it is not';
    like $errors, qr/tied[ ]to[ ]Tie::Std$_/x, "naming Tie::Std$_" for qw(Array Scalar Hash);
    is $mq->failed_queue->length, 3, 'and kept';
};

subtest 'a class that taint mode will not load' => sub {
    my $folder = File::Temp->newdir;
    open my $module, '>', "$folder/Hooked.pm" or die "open: $!\n";
    print {$module} 'sub Hooked::STORABLE_thaw { } 1';
    close $module or die "close: $!\n";

    my $mq = fresh();
    $mq->send($hooked) for 1 .. 2;
    my @receive = ( $mq, 'print ref $mq->recv', '-T', "-I$folder" );
    is + ( elsewhere @receive, '-MHooked' )[1], 'Hooked', 'works once the program has loaded it';
    like + ( elsewhere @receive )[2], qr/Insecure[ ]dependency/x, 'and is else reported';
};

done_testing;
