# What src/client promises to the rest of the core, tried from C.
use 5.014;
use strict;
use warnings;

use Carp qw(croak);
use Config;
use File::Temp ();
use IO::Socket::INET;
use lib   qw(t/lib xt/lib);
use POSIX qw(WUNTRACED);
use Test::More;
use TestKit qw(eventually);
use TestProxy;
use Twemproxy qw(twemproxy_for);

delete @ENV{qw(MEMQUEUE_USERNAME MEMQUEUE_PASSWORD)};
my $dir = File::Temp->newdir;

# Older systems lack this header.
mkdir "$dir/sys" or croak "mkdir: $!";
open my $header, '>', "$dir/sys/random.h" or croak "open: $!";
say {$header} '#error there is no such header';
close $header or croak "close: $!";

system(
    "$Config{cc} -std=gnu11 -I$dir -Isrc -o $dir/cases xt/client/*.c src/base/*.c src/client/*.c "
        . '$(pkg-config --cflags --libs libmemcached 2>/dev/null || echo -lmemcached) -pthread -ldl'
    ) == 0
    or croak 'the cases do not build';

sub outcome_of {
    my ( $case, @servers ) = @_;
    open my $output, '-|', "$dir/cases", $case, map { ref() ? $_->address : $_ } @servers
        or croak "cases: $!";
    my $text = do { local $/ = undef; readline $output };
    close $output or $text .= " (status $?)";
    return $text;
}

sub shape { my ($list) = @_; return outcome_of( 'shape', split q{ }, $list ) }
is shape( $_->[0] ), shape( $_->[1] ), "'$_->[0]' places keys like '$_->[1]'"
    for [ 'a a b', 'x=2 y' ], [ 'a b a b', 'a b' ], [ 'a=5 A:11211', 'x' ], [ 'a=0 b c', 'x y' ];
isnt shape( $_->[0] ), shape( $_->[1] ), "'$_->[0]' does not place keys like '$_->[1]'"
    for [ 'a=2 b=2', 'a b' ], [ 'a=2 b', 'a b=2' ], [ 'a b a', 'a a b' ];

my $plain = TestServer->new;
is outcome_of( 'order',     $plain ), 1, 'memcached keeps order';
is outcome_of( 'many-keys', $plain ), '3000 hits in 1 wait, 3000 with long keys', 'a large fetch';
is outcome_of( 'quiet-requests', $plain ), '2 packets: 3 stored, counter 42, 0 left',
    'quiet requests leave with the next one';
is outcome_of( 'edges',     $plain ), '0 wrong, 0 held back', 'no request waits in the system';
is outcome_of( 'half-sent', $plain ), '0 stored',             'a half-sent write stores nothing';

{
    local @ENV{qw(MEMQUEUE_USERNAME MEMQUEUE_PASSWORD)} = qw(alice sesame);
    my $sasl = TestServer->with_sasl(qw(alice sesame));
    like outcome_of( 'many-keys', $sasl ), qr/\A3000[ ]hits.*[ ]3000[ ]with/x,
        'SASL: a large fetch';
    like outcome_of( 'quiet-requests', $sasl ), qr/3[ ]stored,[ ]counter[ ]42,[ ]0[ ]left/x,
        'SASL: replies stay in step after deletes that miss';
    is outcome_of( 'edges', $sasl ), '0 wrong, 0 held back', 'SASL: no request waits in the system';
}

{
    my $refusing = IO::Socket::INET->new( LocalAddr => '127.0.0.2:' . $plain->port, Proto => 'tcp' )
        // croak "bind: $!";
    my $name = 'two-addresses.test:' . $plain->port;
    is outcome_of( 'order', $name ), 1, 'a name whose first address refuses: binary is found';
    like outcome_of( 'quiet-requests', $name ), qr/counter[ ]42/x, 'and quiet requests work';
}

{
    my $stalling = TestServer->new;
    local $ENV{SERVER_PID} = $stalling->pid;
    my $handed_to_system = outcome_of( 'stalled', $stalling );
    $stalling->resume;
    eventually( sub { $stalling->statistic('curr_connections') <= 2 } );
    cmp_ok $stalling->statistic('curr_items'), '<', $handed_to_system,
        'what had not reached a server at the timeout never does';
}

{
    my $impatient = TestServer->new(qw(-o idle_timeout=1));
    my $pid       = open my $output, '-|', "$dir/cases", 'idle', $impatient->address;
    waitpid $pid // croak("cases: $!"), WUNTRACED;
    eventually( sub { $impatient->statistic('idle_kicks') > 0 } );
    kill 'CONT', $pid;
    is readline($output), 'new session, counter 2', 'no request goes to a socket that was closed';
    close $output or croak "cases: status $?";
}

my @backends = map { TestServer->new } 1 .. 2;
my $slow     = TestProxy->new( $backends[0] );
my $proxy    = twemproxy_for( $slow, $backends[1] );
is outcome_of( 'order', $proxy ), 0, 'a proxy is not trusted to keep order';
$slow->delay( 0.3, '^set [ ] confirmed' );
is outcome_of( 'confirm', $proxy ), 'confirmed', 'quiet requests behind it are confirmed';
my @stored =
    grep { defined } map { scalar $backends[ $_ % 2 ]->item( 'confirmed' . int $_ / 2 ) } 0 .. 39;
is scalar @stored, 20, 'only when all have run';

my $lossy = TestProxy->new($plain);
$lossy->lose_request('^set [ ] confirmed');
is outcome_of( 'confirm', $lossy ), 'in doubt', 'and lost ones are not';

done_testing;
