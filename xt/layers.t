# The C code depends only downwards: folders keep their order, and no files form a cycle.
use 5.014;
use strict;
use warnings;

use File::Basename qw(dirname);
use Test::More;

# The folders that each may use. Each names only earlier ones, so folders cannot form a cycle.
my @CORE   = map { "src/$_" } qw(base client schedule store send receive queue lock job);
my @LAYERS = (
    'src/base'     => [],
    'src/runner'   => [qw(src/base)],
    'src/client'   => [qw(src/base)],
    'src/schedule' => [qw(src/base src/client)],
    'src/lock'     => [qw(src/base src/client)],
    'src/store'    => [qw(src/base src/client)],
    'src/send'     => [qw(src/base src/client src/schedule src/store)],
    'src/receive'  => [qw(src/base src/client src/store src/send)],
    'src/queue'    => [qw(src/base src/client src/store src/send src/receive)],
    'src/job'      => [qw(src/base src/client src/schedule src/lock src/store src/send src/queue)],
    'xs'           => [ 'src/runner', @CORE ],
);

# A module is a .c file with its .h file, and is named by their path without the ending.
sub module_of {
    my ($file) = @_;
    return $file =~ s/[.]\w+\z//rx;
}

sub lines_of {
    my ( $mode, @source ) = @_;
    open my $in, $mode, @source or die "@source: $!\n";
    my @lines = readline $in;
    close $in or die "@source failed\n";
    return @lines;
}

# Pairs of a module and one whose header it includes.
sub includes {
    my @pairs;
    for my $file ( glob '{src/*,xs}/*.[ch]' ) {
        for my $name ( map { /^\s*[#]\s*include\s*["<](.+?)[">]/x } lines_of( '<', $file ) ) {
            my ($header) = grep { -f } map { "$_/$name" } dirname($file), qw(src xs);
            push @pairs, [ map { module_of($_) } $file, $header ] if $header;
        }
    }
    return @pairs;
}

# Pairs of a module and one whose function or variable it uses, whichever header declared that.
sub references {
    my @objects = map { module_of($_) . '.o' } glob '{src/*,xs}/*.c';
    my ( %home_of, @uses );
    for ( lines_of( q{-|}, qw(nm -A -P -g), @objects ) ) {
        my ( $object, $symbol, $type ) = split /:?[ ]/x;
        if ( $type eq 'U' ) { push @uses, [ module_of($object), $symbol ] }
        else                { $home_of{$symbol} = module_of($object) }
    }
    return map { [ $_->[0], $home_of{ $_->[1] } ] } grep { $home_of{ $_->[1] } } @uses;
}

sub graph_of {
    my (@pairs) = @_;
    my %graph;
    $graph{ $_->[0] }{ $_->[1] } = 1 for grep { $_->[0] ne $_->[1] } @pairs;
    return \%graph;
}

# At least one cycle of each knot, as "a > b > a".
sub cycles {
    my ($graph) = @_;
    my %seen;
    return map { cycles_from( $graph, \%seen, $_ ) } sort keys %{$graph};
}

sub cycles_from {
    my ( $graph, $seen, $module, @path ) = @_;
    my ($start) = grep { $path[$_] eq $module } 0 .. $#path;
    return join ' > ', @path[ $start .. $#path ], $module if defined $start;
    return if $seen->{$module}++;
    return map { cycles_from( $graph, $seen, $_, @path, $module ) }
        sort keys %{ $graph->{$module} // {} };
}

sub against_the_order {
    my ($graph) = @_;
    my %below = @LAYERS;
    my @faults;
    for my $module ( sort keys %{$graph} ) {
        my $folder     = dirname $module;
        my %is_allowed = map { $_ => 1 } $folder, @{ $below{$folder} // [] };
        push @faults, map { "$module > $_" }
            grep { !$is_allowed{ dirname $_ } } sort keys %{ $graph->{$module} };
    }
    return @faults;
}

my %below = @LAYERS;
my @order = grep { !ref } @LAYERS;
my %rank  = map  { $order[$_] => $_ } 0 .. $#order;
is_deeply [ sort @order ], [ sort glob 'src/* xs' ], 'every folder has its layer';
for my $folder (@order) {
    is_deeply [ grep { $rank{$_} >= $rank{$folder} } @{ $below{$folder} } ], [],
        "$folder may use only earlier folders";
}

my %pairs_from = ( includes => [ includes() ], references => [ references() ] );
my $code       = graph_of( map { @{$_} } values %pairs_from );
is join( "\n", against_the_order($code) ), q{}, 'the folders keep their order';
is join( "\n", cycles($code) ),            q{}, 'no files form a cycle';

# The checks can fail: one step back is added to what the code really has.
for my $source ( sort keys %pairs_from ) {
    my $with = sub { graph_of( @{ $pairs_from{$source} }, [@_] ) };
    ok scalar cycles( $with->(qw(src/store/keys src/queue/queue)) ), "$source: a cycle in src/";
    ok scalar cycles( $with->(qw(xs/codec xs/receive)) ),            "$source: a cycle in xs/";
    is_deeply [ against_the_order( $with->(qw(src/lock/lease src/store/keys)) ) ],
        ['src/lock/lease > src/store/keys'], "$source: a step to a folder that is not below";
}

done_testing;
