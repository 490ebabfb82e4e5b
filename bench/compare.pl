# Prints the tables of docs/benchmark.md. Start it with bench/run.
use 5.014;
use strict;
use warnings;

use DelayLine;
use TestServer;
use Workloads;

my $PATTERN = $ARGV[0] // q{.};
my $ROUNDS  = 5;
my @COLUMNS = qw(original Fast Redis beanstalkd bare);
my @ALL     = qw(original Fast Redis bare);
my @CLIENTS = qw(original Fast Redis);
my @OLD     = qw(original Fast);
STDOUT->autoflush(1);
local @SIG{qw(INT PIPE TERM)} = ( sub { exit 1 } ) x 3;    # which stops the servers

my @memcached = map { TestServer->new(qw(-m 1024 -t 1)) } 1 .. 3;
my $redis =
    TestServer->launch( sub { ( qw(redis-server --bind 127.0.0.1 --save), q{}, '--port', @_ ) } );
my $beanstalkd = TestServer->launch( sub { ( qw(beanstalkd -l 127.0.0.1 -p), @_ ) } );
my @slow       = map { DelayLine->new( $_, 0.0005 ) } $memcached[0], $redis;

my %site = (
    near => {
        memcached  => [ $memcached[0]->address ],
        redis      => $redis->address,
        beanstalkd => $beanstalkd->address
    },
    three => { memcached => [ map { $_->address } @memcached ] },
    far   => { memcached => [ $slow[0]->address ], redis => $slow[1]->address },
);

srand 2009;

sub sized {
    my ( $count, $size ) = @_;
    return [ map { substr "$_ " . 'x' x 200_000, 0, $size // 10**( 1 + rand 4 ) } 1 .. $count ];
}

sub prose {
    return join q{ }, map { (qw(the queue holds a message for each worker))[ rand 8 ] } 1 .. 2000;
}

sub single { my (@arguments) = @_; return Workloads::pass_through( singly => sized(@arguments) ) }

sub batch {
    my (@arguments) = @_;
    return Workloads::pass_through( in_batches => sized(@arguments) );
}

my @rows = (
    [
        'the example script',
        Workloads::pass_through( singly => [ map { "message $_" x 100 } 0 .. 1000 ] ), @CLIENTS
    ],
    [ 'send + recv, 64 B',                 single( 1000, 64 ),     @ALL ],
    [ 'send + recv, 1 KB',                 single( 1000, 1024 ),   @ALL ],
    [ 'send + recv, 100 KB',               single( 200, 100_000 ), @ALL ],
    [ 'send + recv, 10 B to 100 KB',       single(1000),           @CLIENTS ],
    [ 'send + recv, 64 B, backlog 10,000', single( 10_000, 64 ),   qw(original) ],
    [
        'send and recv by turns, 64 B',
        Workloads::pass_through( by_turns => sized( 1000, 64 ) ), @CLIENTS
    ],
    [ 'batches, 64 B',           batch( 5000, 64 ),      @ALL ],
    [ 'batches, 1,100 B',        batch( 5000, 1100 ),    @ALL ],
    [ 'batches, 100 KB',         batch( 200,  100_000 ), @ALL ],
    [ 'batches, 10 B to 100 KB', batch(1000), @CLIENTS ],
    [
        'references',
        Workloads::pass_through(
            references => [ map { { text => "m$_", list => [ 1 .. 10 ] } } 1 .. 1000 ]
        ),
        @OLD
    ],
    [
        'compressed, 11 KB',
        Workloads::pass_through(
            singly             => [ map { prose() } 1 .. 100 ],
            compress_threshold => 1000
        ),
        @OLD
    ],
    map( { [ "$_->[0]x$_->[1], keeping up", Workloads::crowd( @{$_}, 1000, 0 ), @CLIENTS ] }
        [ 1, 1 ],
        [ 1, 4 ],
        [ 4, 4 ] ),
    map( { [ "$_->[0]x$_->[1], backlog", Workloads::crowd( @{$_}, 1000, 1 ), @CLIENTS ] } [ 1, 1 ],
        [ 1, 4 ],
        [ 4, 4 ] ),
    [ '3 servers: send + recv, 64 B',    single( 1000, 64 ),                   @OLD ],
    [ '3 servers: batches, 64 B',        batch( 3000, 64 ),                    @OLD ],
    [ '0.5 ms away: send + recv, 64 B',  single( 40, 64 ),                     @CLIENTS ],
    [ '0.5 ms away: batches, 64 B',      batch( 100, 64 ),                     qw(original Redis) ],
    [ '0.5 ms away: lock cycle',         Workloads::lock_cycles( 1, 40 ),      @CLIENTS ],
    [ 'new + one send',                  Workloads::new_and_send(100),         qw(original Redis) ],
    [ 'starting Perl with the module',   Workloads::loading(),                 @CLIENTS ],
    [ 'lock cycle',                      Workloads::lock_cycles( 1, 1000 ),    @ALL ],
    [ 'lock cycle, 4 contenders',        Workloads::lock_cycles( 4, 1000 ),    @CLIENTS ],
    [ 'cell update',                     Workloads::counting( 1, 1000 ),       @CLIENTS ],
    [ 'cell update, two daemons',        Workloads::counting( 2, 2000 ),       @CLIENTS ],
    [ 'send + reserve + done, 64 B',     Workloads::jobs( sized( 1000, 64 ) ), qw(beanstalkd) ],
    [ 'the command: 3,000 lines, piped', Workloads::piping(3000),              qw(original) ],
);

sub pin {
    my ( $core, @pids ) = @_;
    system("taskset -a -p -c $core $_ >/dev/null") == 0
        or die "cannot pin to core $core\n"
        for @pids;
    return;
}

sub median {
    my (@values) = @_;
    return ( sort { $a <=> $b } @values )[ @values / 2 ];
}

sub figure {
    my ($value) = @_;
    return sprintf $value < 10 ? '%.2f' : $value < 100 ? '%.1f' : '%.0f', $value;
}

# The contestants take turns. A ratio is the median of the rounds' own ratios.
sub measure {
    my ( $title, $workload, @peers ) = @_;
    my $site = $site{ $title =~ /\A3[ ]servers/x ? 'three' : $title =~ /away/x ? 'far' : 'near' };
    my ( %times, %lost );
    for ( 1 .. $ROUNDS ) {
        for my $peer ( 'MemQueue', @peers ) {
            $_->ask('flush_all') for @memcached;
            my ( $seconds, $lost ) = $workload->( $peer, $site );
            die "MemQueue lost messages in '$title'\n" if $lost && $peer eq 'MemQueue';
            push @{ $times{$peer} }, $seconds;
            $lost{$peer} += ( $lost // 0 ) / $ROUNDS;
        }
    }
    my %cell;
    for my $peer (@peers) {
        $cell{$peer} =
            figure median map { $times{$peer}[$_] / $times{MemQueue}[$_] } 0 .. $ROUNDS - 1;
        $cell{$peer} .= sprintf ' (%.2g%% lost)', 100 * $lost{$peer} if $lost{$peer};
    }
    return (
        $title,
        figure( 1e6 * median @{ $times{MemQueue} } ),
        map { $_ // q{} } @cell{@COLUMNS}
    );
}

sub row {
    my (@cells) = @_;
    return say '| ', join( ' | ', @cells ), ' |';
}

for my $server_core ( 0, 1 ) {
    pin( 0, $$ );
    pin( $server_core, map { $_->pid } @memcached, $redis, $beanstalkd, @slow );
    say $server_core ? "\n## Clients on one core, servers on another\n" : "## All on one core\n";
    row( 'Work', 'MemQueue, us', @COLUMNS );
    row( '---', ('---:') x ( 1 + @COLUMNS ) );
    row( measure( @{$_} ) ) for grep { $_->[0] =~ $PATTERN } @rows;
}
