package MemQueue::Report;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.10';

my $LONGEST_REASON = 1000;    # an exception may quote a whole message

my %IS_OURS = map { $_ => 1 } 'MemQueue',
    map { "MemQueue::$_" } qw(Cell Codec Job Lock Report Settings Worker);

# The place of the nearest call from outside this distribution, and whether it is under no
# warnings pragma.
sub _user_call {
    my $level = 0;
    $level++ while $IS_OURS{ caller($level) // q{} } && caller( $level + 1 );
    my ( undef, $file, $line ) = caller $level;
    return ( " at $file line $line.\n", _has_default_warnings($level) );
}

sub fail {
    my ($text)  = @_;
    my ($place) = _user_call();
    die $text . $place;    ## no critic (RequireCarping)
}

# Code that has said nothing about warnings gets them too.
sub caution {
    my ($text) = @_;
    my ( $place, $by_default ) = _user_call();
    return warn "MemQueue: $text$place" if $by_default;    ## no critic (RequireCarping)

    require Carp;
    local @Carp::Internal{ keys %IS_OURS } = values %IS_OURS;    ## no critic (ProhibitPackageVars)
    return warnings::warnif( 'MemQueue', "MemQueue: $text" );
}

sub describe {
    my ($exception) = @_;
    my $text        = substr "$exception", 0, $LONGEST_REASON;
    utf8::encode($text) if utf8::is_utf8($text);
    return $text =~ s/,?[ ]at[ ]\S+[ ]line[ ]\d+[^\n]*\n\z//rx =~ s/\s+\z//arx =~ tr/\0-\x1f/ /r;
}

1;

__END__

=head1 NAME

MemQueue::Report - Errors and warnings that point at the user's line

=head1 DESCRIPTION

Internal to L<MemQueue>.

=head2 caution

Warns in the category C<MemQueue>, unless the calling code has turned that off.

=head2 describe

An exception as one short line of bytes, without the place where it was thrown.

=head2 fail

Dies.

=cut
