package Table;

# Prints a Markdown table, row by row as it is measured.

use 5.014;
use strict;
use warnings;

# Each row is an array that starts with its title. `$measure` turns one into its other cells.
sub show {
    my ( $pattern, $table, $measure ) = @_;
    my @rows = grep { "$table->{title}: $_->[0]" =~ /(?^i:$pattern)/x } @{ $table->{rows} };
    return if !@rows;
    STDOUT->autoflush(1);
    say "## $table->{title}\n";
    _line( 'Work',  @{ $table->{columns} } );
    _line( '---',   map { '---:' } @{ $table->{columns} } );
    _line( $_->[0], $measure->($_) ) for @rows;
    return print "\n";
}

sub _line {
    my (@cells) = @_;
    return say '| ', join( ' | ', @cells ), ' |';
}

1;
