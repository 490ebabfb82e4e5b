# MemQueue beside its peers. Start it with bench/run.
use 5.014;
use strict;
use warnings;

use CommandWork qw(locking one_send piping starting working);
use JobWork     qw(backlog_of_jobs calling delayed jobs);
use List::Util  qw(min);
use LockWork    qw(counting lock_cycles);
use QueueWork   qw(batches by_turns crowd new_and_send pausing receiving references singly);
use Site;
use Table;
use TestKit qw(reap spawn);

my ( $PATTERN, $ROUNDS ) = ( $ARGV[0] // q{.}, $ARGV[1] // 5 );
local @SIG{qw(INT PIPE TERM)} = ( sub { exit 1 } ) x 3;    # which stops the servers
srand 2009;

# Distinct messages of this size, or of all sizes from 10 B to 100 KB.
sub sized {
    my ( $count, $size ) = @_;
    my @sizes = map { $size // int 10**( 1 + rand 4 ) } 1 .. $count;
    return [ map { substr "$_ " . 'x' x $sizes[$_], 0, $sizes[$_] } 0 .. $#sizes ];
}

sub few_words {
    my @words = qw(the queue holds a message for each worker);
    return join q{ }, map { $words[ rand @words ] } 1 .. 2000;
}

# Real prose and code, which every Perl has.
sub manual_page {
    state $text = do { local ( @ARGV, $/ ) = $INC{'Test/More.pm'}; readline };
    return substr $text, rand( length($text) - 11_000 ), 11_000;
}

my @OLD     = qw(original Fast);
my @CLIENTS = ( @OLD,     'Redis' );
my @ALL     = ( @CLIENTS, 'bare' );
my @PIPED   = ( 'beanstalkd', 'beanstalkd, pipelined' );
my @GZIP    = ( compress_threshold => 1000 );
my @PACKED  = ( packed             => 1 );

# A row is a title, a workload, its peers, and then options: those of Site::start, and `rounds`.
#<<<
my @tables = (
    [ 'Single messages', \@ALL,
        [ 'the 2009 example script', singly( [ map { "message $_" x 100 } 0 .. 1000 ] ), \@CLIENTS ],
        [ 'send + recv, 64 B',           singly( sized( 3000, 64 ) ),      \@ALL ],
        [ 'send + recv, 1 KB',           singly( sized( 2000, 1024 ) ),    \@ALL ],
        [ 'send + recv, 100 KB',         singly( sized( 200, 100_000 ) ),  \@ALL ],
        [ 'send + recv, 64 B, far',      singly( sized( 50, 64 ) ),        \@CLIENTS, far => 1 ],
        [ 'send + recv, 64 B, 3 servers', singly( sized( 2000, 64 ) ),     \@OLD, servers => 3 ],
        [ 'send and recv by turns',      by_turns( sized( 1000, 64 ) ),    \@CLIENTS ],
        [ 'references',                  references(2000),                 \@OLD ],
        [ 'compressed, 11 KB of few words', singly( [ map { few_words() } 1 .. 200 ], @GZIP ), \@OLD ],
        [ 'compressed, 11 KB of a manual', singly( [ map { manual_page() } 1 .. 200 ], @GZIP ), \@OLD ],
        [ '`new` + one send',            new_and_send(1000),               [qw(original Redis)] ],
        [ 'recv alone, in a tight loop', receiving( sized( 3000, 64 ) ),   \@CLIENTS ],
        [ 'recv alone, 10 ms apart',     pausing( sized( 30, 64 ), 0.01 ), \@CLIENTS ],
        [ 'recv alone, 10 ms apart, far', pausing( sized( 30, 64 ), 0.01 ), \@CLIENTS, far => 1 ],
        [ '1 sender, then 4 receivers on the backlog', crowd( 1, 4, 3000, 1 ), \@CLIENTS ],
        [ '1 sender and 4 receivers at once',          crowd( 1, 4, 1000, 0 ), \@CLIENTS ],
        [ '4 senders and 4 receivers at once',         crowd( 4, 4, 2000, 0 ), \@CLIENTS ],
    ],
    [ 'Batches', [qw(original Redis bare)],
        [ 'plain, 100 x 64 B',     batches( 100, sized( 10_000, 64 ) ),   [qw(original Redis bare)] ],
        [ 'plain, 100 x 1,100 B',  batches( 100, sized( 10_000, 1100 ) ), [qw(original Redis bare)] ],
        [ 'plain, 100 x 100 KB',   batches( 100, sized( 200, 100_000 ) ), [qw(original Redis bare)] ],
        [ 'packed, 100 x 64 B',    batches( 100, sized( 50_000, 64 ), @PACKED ),    [qw(original Redis)] ],
        [ 'packed, 1,000 x 64 B',  batches( 1000, sized( 100_000, 64 ), @PACKED ),  [qw(original Redis)] ],
        [ 'packed, 100 x 1,100 B', batches( 100, sized( 10_000, 1100 ), @PACKED ),  [qw(original Redis)] ],
        [ 'packed, 100 x 10 B to 100 KB', batches( 100, sized(2000), @PACKED ),     [qw(original Redis)] ],
        [ 'packed, 100 x 64 B, far', batches( 100, sized( 3000, 64 ), @PACKED ),    ['Redis'], far => 1 ],
    ],
    [ 'Jobs', [ @PIPED, 'Minion' ],
        [ 'send + reserve + done',      jobs( 1, sized( 2000, 64 ) ),           [qw(beanstalkd Minion)] ],
        [ 'send + reserve + done, far', jobs( 1, sized( 50, 64 ) ),             ['beanstalkd'], far => 1 ],
        [ 'the same in batches of 100', jobs( 100, sized( 5000, 64 ) ),         \@PIPED ],
        [ '`work` on a backlog',        backlog_of_jobs( sized( 3000, 64 ) ),   [ @PIPED, 'Minion' ] ],
        [ '`call` to a worker that waits',        calling(300),                 [] ],
        [ 'a delayed job, with 10,000 waiting',   delayed( 10_000, sized( 2000, 64 ) ),  ['beanstalkd'], rounds => 3 ],
        [ 'a delayed job, with 100,000 waiting',  delayed( 100_000, sized( 2000, 64 ) ), ['beanstalkd'], rounds => 3 ],
    ],
    [ 'Locks and cells', \@ALL,
        [ 'lock and release',               lock_cycles( 1, 2000 ), \@ALL ],
        [ 'lock and release, far',          lock_cycles( 1, 50 ),   \@CLIENTS, far => 1 ],
        [ 'lock and release, 4 contenders', lock_cycles( 4, 1000 ), \@CLIENTS ],
        [ 'cell update',                    counting( 1, 1000 ),    \@CLIENTS ],
        [ 'cell update, 2 contenders',      counting( 2, 2000 ),    \@CLIENTS ],
    ],
    [ 'The command', [qw(original Redis)],
        [ 'starting Perl with the module',          starting(),                    [qw(original Redis)] ],
        [ '`send` of one message',                  one_send(),                    [qw(original Redis)] ],
        [ '`send` + `recv`, 3,000 lines',           piping(3000),                  [qw(original Redis)] ],
        [ '`send` + `recv`, 100,000 lines',         piping(100_000),               ['Redis'] ],
        [ '`send --packed` + `recv`, 100,000 lines', piping( 100_000, '--packed' ), ['Redis'] ],
        [ '`work -- cat`, 200 jobs',                working(200),                  [] ],
        [ '`lock -- echo`',                         locking(),                     [] ],
    ],
);
#>>>

sub median {
    my (@values) = @_;
    return ( sort { $a <=> $b } @values )[ @values / 2 ];
}

sub figure {
    my ($value) = @_;
    return sprintf $value < 10 ? '%.2f' : $value < 100 ? '%.1f' : '%.0f', $value;
}

# The contestants take turns. A ratio is the median of the rounds' own ratios.
sub contest {
    my ( $workload, $peers, $site, $rounds ) = @_;
    my ( %times, %lost );
    for ( 1 .. $rounds ) {
        for my $peer ( 'MemQueue', @{$peers} ) {
            my ( $seconds, $lost ) = $workload->( $peer, $site );
            die "MemQueue lost messages\n" if $lost && $peer eq 'MemQueue';
            push @{ $times{$peer} }, $seconds;
            $lost{$peer} += ( $lost // 0 ) / $rounds;
        }
    }
    my %cell = ( MemQueue => figure( 1e6 * median @{ $times{MemQueue} } ) );
    for my $peer ( @{$peers} ) {
        $cell{$peer} =
            figure median map { $times{$peer}[$_] / $times{MemQueue}[$_] } 0 .. $rounds - 1;
        $cell{$peer} .= sprintf ' (%.2g%% lost)', 100 * $lost{$peer} if $lost{$peer};
    }
    return \%cell;
}

# Each row has servers and a process of its own, so that no row changes another's figures.
for my $table (@tables) {
    my ( $title, $columns, @rows ) = @{$table};
    my $measure = sub {
        my ( undef, $workload, $peers, %options ) = @{ $_[0] };
        my $site   = Site::start(%options);
        my $rounds = min( $ROUNDS, $options{rounds} // () );
        my $cell   = reap spawn sub { contest( $workload, $peers, $site, $rounds ) };
        return map { $cell->{$_} // q{} } 'MemQueue', @{$columns};
    };
    Table::show( $PATTERN,
        { title => $title, columns => [ 'MemQueue, us', @{$columns} ], rows => \@rows }, $measure );
}
