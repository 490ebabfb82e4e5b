# Drives the C core through seeded interleavings and faults, and shows that each rule is needed.
# MEMQUEUE_SIM_SCALE=100 runs a hundred times as many seeds, from MEMQUEUE_SIM_SEED on.
# MEMQUEUE_SIM_DIR names a directory in which to keep the program; xt/sim/main.c describes it.
use 5.014;
use strict;
use warnings;

use Config;
use File::Temp ();
use lib 't/lib';
use Test::More;
use TestKit qw(side_by_side);

my $SCALE = $ENV{MEMQUEUE_SIM_SCALE} // 1;
my $SEED  = $ENV{MEMQUEUE_SIM_SEED}  // 1;
my $DIR   = $ENV{MEMQUEUE_SIM_DIR}   // File::Temp->newdir;
my $CORES = 2;

# Seeds with random faults, and seeds that are run with a kill at each step.
my %SEEDS_OF = ( cells => [ 1000, 2 ], locks => [ 1000, 2 ] );

# A mutant stops at the first seed that shows its flaw, which as a rule is among the first hundreds.
my $SEEDS_FOR_A_MUTANT = 50_000;

my @SOURCES = (
    glob('xt/sim/*.c src/{schedule,queue,lock,job}/*.c'),
    map( { "src/base/$_.c" } qw(buffer decimal thread) ),
    map( { "src/client/$_.c" }
        qw(address cluster endpoint fetch key pipeline placement round text) ),
);

sub run {
    my (@command) = @_;
    return system(@command) == 0 || die "failed: @command\n";
}

# The variables of the core go into one section, of which each simulated process has its own copy.
sub compile {
    my ( $source, $object ) = @_;
    run( $Config{cc}, qw(-std=gnu11 -O1 -Isrc -D_Thread_local= -c -o), $object, $source );
    my @moves = map { "--rename-section=$_=sim_locals,alloc,load,contents,data" } qw(.data .bss);
    run( 'objcopy', @moves, $object ) if $source !~ m{\Axt/}x;
    return $object;
}

sub object_of {
    my ($source) = @_;
    return "$DIR/" . $source =~ tr{/}{-}r . '.o';
}

sub link_program {
    my ( $program, %replacement_of ) = @_;
    run( $Config{cc}, '-o', $program, ( map { $replacement_of{$_} // object_of($_) } @SOURCES ),
        '-lm' );
    return $program;
}

sub simulate {
    my (@command) = @_;
    open my $run, q{-|}, @command or die "sim: $!\n";
    my $output = join q{ }, map { s/\n//rx } readline $run;
    return { has_passed => close $run, output => $output };
}

sub slurp {
    my ($path) = @_;
    open my $in, '<', $path or die "$path: $!\n";
    my $text = join q{}, readline $in;
    close $in or die "$path: $!\n";
    return $text;
}

sub mutant {
    my ($mutation) = @_;
    my $code       = slurp( $mutation->{file} );
    my $rule       = join '\s+', map { quotemeta } split q{ }, $mutation->{rule};
    my $count      = $code =~ s/$rule/$mutation->{instead}/gx;
    return { output => "$mutation->{file} does not have the rule exactly once" } if $count != 1;
    my $file = File::Temp->new( SUFFIX => '.c' );
    print {$file} $code;
    $file->flush;
    my $program =
        link_program( "$DIR/mutant$$", $mutation->{file} => compile( "$file", "$DIR/$$.o" ) );
    my $result = simulate( $program, $mutation->{scenario}, 'random', 1, $SEEDS_FOR_A_MUTANT );
    unlink $program, "$DIR/$$.o";
    return $result;
}

# Each paragraph of the file has a title and then lines of "field: text".
sub mutations {
    my @paragraphs = grep { !/\A[#]/x } split /\n\n+/x, slurp('xt/sim/mutations.txt');
    return map { +{ title => s/\n.*//rsx, /^\s+(\w+):[ ]*(.*)/gmx } } @paragraphs;
}

sub in_parallel {
    my ( $code, @inputs ) = @_;
    my $case_for = sub {
        my ($input) = @_;
        return $input, sub { $code->($input) };
    };
    return side_by_side( $CORES, map { $case_for->($_) } @inputs );
}

in_parallel sub { compile( $_[0], object_of( $_[0] ) ) }, @SOURCES;
link_program("$DIR/sim");

my @runs = map {
    (
        [ $_, 'random', $SEED, $SCALE * $SEEDS_OF{$_}[0] ],
        [ $_, 'kills',  $SEED, $SCALE * $SEEDS_OF{$_}[1] ]
    )
} sort keys %SEEDS_OF;
for ( in_parallel sub { simulate( "$DIR/sim", @{ $_[0] } ) }, @runs ) {
    my ( $arguments, $result ) = @{$_};
    ok $result->{has_passed}, "@{$arguments}[0, 1]: $result->{output}";
}

for ( in_parallel \&mutant, mutations() ) {
    my ( $mutation, $result ) = @{$_};
    like $result->{output}, qr/\A(?:$mutation->{shows})\b.*seed/x,
        "$mutation->{title}: $result->{output}";
}

done_testing;
