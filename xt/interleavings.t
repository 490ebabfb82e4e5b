# Drives the C core through seeded interleavings, stalls, crashes and broken connections.
# MEMQUEUE_SIM_SCALE=100 runs a hundred times as many, from MEMQUEUE_SIM_SEED on.
use 5.014;
use strict;
use warnings;

use Config;
use File::Temp ();
use Test::More;

my $SCALE = $ENV{MEMQUEUE_SIM_SCALE} // 1;
my $SEED  = $ENV{MEMQUEUE_SIM_SEED}  // 1;
my $dir   = File::Temp->newdir;
my %object_of;

sub compile {
    my ( $source, $name ) = @_;
    my $object = "$dir/" . $name =~ tr{/}{-}r . '.o';
    system( $Config{cc}, qw(-std=gnu11 -O2 -g -Isrc -c -o), $object, $source ) == 0
        or BAIL_OUT($source);
    return $object;
}

# The exit status and output of a run, with some objects replaced.
sub simulate {
    my ( $replaced, @arguments ) = @_;
    my %objects = ( %object_of, %{$replaced} );
    system( $Config{cc}, '-o', "$dir/sim", values %objects ) == 0 or BAIL_OUT('link');
    open my $run, q{-|}, "$dir/sim", @arguments or BAIL_OUT("sim: $!");
    my $output = join q{ }, map { s/\n//rx } readline $run;
    return ( close($run) ? 0 : $?, $output );
}

sub mutant {
    my ( $source, $rule, $instead ) = @_;
    open my $in, '<', $source or BAIL_OUT("$source: $!");
    my $code = join q{}, readline $in;
    close $in                       or BAIL_OUT("close: $!");
    $code =~ s/\Q$rule\E/$instead/x or BAIL_OUT("$source has no '$rule'");
    my $file = File::Temp->new( SUFFIX => '.c' );
    print {$file} $code;
    $file->flush;
    return { $source => compile( "$file", 'mutant' ) };
}

%object_of =
    map { $_ => compile( $_, $_ ) } grep { !m{(?:connection|system)[.]c}x } glob 'src/*/*.c xt/sim/*.c';

my %seeds_of = ( queues => [ 10_000, 10 ], jobs => [ 2000, 5 ], cells => [ 2000, 2 ] );
for my $scenario ( sort keys %seeds_of ) {
    for my $mode (qw(random crashes)) {
        my ( $status, $output ) =
            simulate( {}, $scenario, $mode, $SEED, $SCALE * shift @{ $seeds_of{$scenario} } );
        is $status, 0, "$scenario, $mode: $output";
    }
}

for (
    [
        'the give-up mark', 'queues',
        'src/queue/receive.c',    'mq_mark(queue, MQ_MARK_GONE, overdue)',
        'MQ_OK'
    ],
    [
        'the look behind the mark',
        'queues',
        'src/queue/receive.c',
        'mq_slots_gap(queue, marked, NULL, &gap)',
        '(gap = marked.count, MQ_OK)'
    ],
    [
        'the deciding delete', 'queues',
        'src/queue/receive.c',       'mq_cluster_delete(queue->cluster, &key)',
        'MQ_OK'
    ],
    [ q{the slow sender's check}, 'queues', 'src/queue/send.c', 'took >= MQ_GRACE / 2', 'false' ],
    [
        'the overshoot repair', 'queues',
        'src/queue/repair.c',         'mend_overshoot(queue, seen, repair)',
        'MQ_OK'
    ],
    [
        q{the slow sender's rewind},
        'jobs', 'src/queue/send.c', 'mq_sweep_include(queue, sent->slots.first)', 'MQ_OK'
    ],
    [ q{the cell's cas}, 'cells', 'src/lock/cell.c', 'version->exists ? MQ_CAS : MQ_ADD', 'MQ_SET' ],
    )
{
    my ( $rule, $scenario, @mutation ) = @{$_};
    my ( undef, $output ) = simulate( mutant(@mutation), $scenario, 'random', 1, 20_000 );
    like $output, qr/(?:lost|doubled|never[ ]done|updates|no[ ]end).*seed[ ]\d+/x,
        "without $rule: $output";
}

done_testing;
