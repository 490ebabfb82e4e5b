package Examples;

# The examples in the documentation, as a reader would copy them.

use 5.014;
use strict;
use warnings;

use Carp     qw(croak);
use Exporter qw(import);

our @EXPORT_OK = qw(examples_of text_of);

sub text_of {
    my ($path) = @_;
    open my $file, '<', $path or croak "$path: $!";
    my $text = join q{}, readline $file;
    close $file or croak "$path: $!";
    return $text;
}

# Each run of verbatim paragraphs in a file's POD, without its indentation.
sub examples_of {
    my ($path) = @_;
    my ($pod)  = text_of($path) =~ /^(=head1.*)/msx;
    return map { s/^[ ]{4}//gmrx =~ s/\n+\z/\n/rx } $pod =~ /\n\n((?:[ ]{4}.*\n+)+)/gx;
}

1;
