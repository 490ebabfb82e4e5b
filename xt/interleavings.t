# Drives the C core through seeded interleavings and faults, and shows that each rule is needed.
# MEMQUEUE_SIM_SCALE=100 runs a hundred times as many seeds, from MEMQUEUE_SIM_SEED on.
# MEMQUEUE_SIM_DIR names a directory in which to keep the program; xt/sim/main.c describes it.
use 5.014;
use strict;
use warnings;

use Config;
use File::Temp ();
use lib        qw(t/lib xt/lib);
use Examples   qw(text_of);
use Test::More;
use TestKit qw(side_by_side);

my $SCALE = $ENV{MEMQUEUE_SIM_SCALE} // 1;
my $SEED  = $ENV{MEMQUEUE_SIM_SEED}  // 1;
my $DIR   = $ENV{MEMQUEUE_SIM_DIR}   // File::Temp->newdir;
my $CORES = 2;

# Seeds with random faults, and seeds that are run with a kill at each step.
my %SEEDS_OF = (
    cells  => [ 500,  1 ],
    delays => [ 600,  2 ],
    jobs   => [ 800,  2 ],
    locks  => [ 500,  1 ],
    old    => [ 100,  0 ],
    packs  => [ 800,  1 ],
    queues => [ 2000, 3 ]
);

# A mutant stops at the first seed that shows its flaw, which as a rule is among the first hundreds.
my $SEEDS_FOR_A_MUTANT = 10_000;

# The simulator stands in for the system, and for the part of the client that knows libmemcached.
my @SOURCES = (
    grep( { !/system[.]c/x }
        glob 'xt/sim/*.c src/{base,schedule,store,send,receive,queue,lock,job}/*.c' ),
    map { "src/client/$_.c" } qw(address cluster endpoint fetch key pipeline placement round text),
);

sub run {
    my (@command) = @_;
    return system(@command) == 0 || die "failed: @command\n";
}

# Writes a copy of the file, in which the one match of the pattern is replaced.
sub edit {
    my ( $path, $copy, $pattern, $instead ) = @_;
    my $code = text_of($path);
    ( $code =~ s/$pattern/$instead/gx ) == 1 or die "$path does not have $pattern exactly once\n";
    open my $out, '>', $copy or die "$copy: $!\n";
    print {$out} $code;
    close $out or die "$copy: $!\n";
    return $copy;
}

sub copy_scaled_down {
    run( 'cp', '-R', 'src', 'xt', "$DIR" );
    for ( grep { /\Asrc/x } split /\n/x, text_of('xt/sim/scale.txt') ) {
        my ( $file, $name, $value ) = split;
        edit( "$DIR/$file", "$DIR/$file", qr/(?:\b$name[ ]=|define[ ]$name)[ ]\K[^,}\n]+/x,
            $value );
    }
    return;
}

# The variables of the core go into one section, of which each simulated process has its own copy.
sub compile {
    my ( $source, $object ) = @_;
    run( $Config{cc}, qw(-std=gnu11 -O1 -D_Thread_local= -c), "-I$DIR/src", '-o', $object,
        $source );
    my @moves = map { "--rename-section=$_=sim_locals,alloc,load,contents,data" } qw(.data .bss);
    run( 'objcopy', @moves, $object ) if $source !~ m{/xt/sim/}x;
    return $object;
}

sub object_of {
    my ($source) = @_;
    return "$DIR/$source.o";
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

sub mutant {
    my ($mutation) = @_;
    my $rule       = join '\s+', map { quotemeta } split q{ }, $mutation->{rule};
    my $source  = edit( "$DIR/$mutation->{file}", "$DIR/$$.c", $rule, $mutation->{instead} );
    my $program = link_program( "$DIR/$$", $mutation->{file} => compile( $source, "$DIR/$$.o" ) );
    my $try     = sub {
        simulate( $_[0], $mutation->{scenario}, 'random', 1, $_[1], split q{ },
            $mutation->{focus} // q{} );
    };
    my $flaw = $try->( $program, $SEEDS_FOR_A_MUTANT )->{output};
    unlink $program, $source, "$DIR/$$.o";

    # The flaw counts only if the true code passes the same seeds.
    my $control = $try->( "$DIR/sim", $flaw =~ /at[ ]seed[ ](\d+)/x ? $1 : 1 );
    return $control->{has_passed} ? $flaw : "even with the rule, $control->{output}";
}

# Each paragraph of the file has a title and then lines of "field: text".
sub mutations {
    my @paragraphs = grep { !/\A[#]/x } split /\n\n+/x, text_of('xt/sim/mutations.txt');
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

copy_scaled_down();
in_parallel sub { compile( "$DIR/$_[0]", object_of( $_[0] ) ) }, @SOURCES;
link_program("$DIR/sim");

my @runs = map {
    (
        [ $_, 'random', $SEED, $SCALE * $SEEDS_OF{$_}[0] ],
        [ $_, 'kills',  $SEED, $SCALE * $SEEDS_OF{$_}[1] ]
    )
} sort keys %SEEDS_OF;
for ( in_parallel sub { simulate( "$DIR/sim", @{ $_[0] } ) }, grep { $_->[-1] } @runs ) {
    my ( $arguments, $result ) = @{$_};
    ok $result->{has_passed}, "@{$arguments}[0, 1]: $result->{output}";
}

for (
    in_parallel sub {
        eval { mutant(@_) } // $@;
    },
    mutations()
    )
{
    my ( $mutation, $flaw ) = @{$_};
    like $flaw, qr/\A(?:$mutation->{shows})\b.*seed/x, "$mutation->{title}: $flaw";
}

done_testing;
