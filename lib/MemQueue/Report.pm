package MemQueue::Report;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.00';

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

1;

__END__

=head1 NAME

MemQueue::Report - Errors and warnings that point at the user's line

=head1 DESCRIPTION

Internal to L<MemQueue>.

=head2 caution

Warns in the category C<MemQueue>, unless the calling code has turned that off.

=head2 fail

Dies.

=cut
