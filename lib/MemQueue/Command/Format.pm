package MemQueue::Command::Format;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.10';

my $INFINITY      = 9**9**9;
my $STORABLE_INTS = 2**31;     # Storable keeps an integer as a number only within this bound

sub bytes {
    my ($message) = @_;
    return ref $message ? json( data($message) ) : $message;
}

sub lines {
    my ( $messages, $end_in_nul ) = @_;
    ref and $_ = bytes($_) for @{$messages};
    return join $end_in_nul ? "\0" : "\n", @{$messages}, q{};
}

sub json {
    my ($data) = @_;
    require JSON::PP;
    state $json = JSON::PP->new->utf8->canonical->allow_nonref->max_depth;
    return $json->encode($data);
}

sub data {
    my ($message) = @_;
    if ( !ref $message ) {
        utf8::decode($message) if defined $message;
        return $message;
    }
    require JSON::PP;
    require Scalar::Util;
    return scalar _plain( $message, {} );
}

# Objects become their data, scalar references their value, and a cycle null.
sub _plain {
    my ( $value, $enclosing ) = @_;
    my $type = Scalar::Util::reftype($value) // return _scalar($value);
    return $value if JSON::PP::is_bool($value);
    my $address = Scalar::Util::refaddr($value);
    return if $enclosing->{$address};
    local $enclosing->{$address} = 1;

    no overloading;
    no warnings 'recursion';    ## no critic (ProhibitNoWarnings)
    return [ map { scalar _plain( $_, $enclosing ) } @{$value} ] if $type eq 'ARRAY';
    return { map { $_ => scalar _plain( $value->{$_}, $enclosing ) } keys %{$value} }
        if $type eq 'HASH';
    return $type eq 'REGEXP'
        ? scalar re::regexp_pattern($value)
        : scalar _plain( ${$value}, $enclosing );
}

# Storable's portable format turns fractions and large integers into strings. A string that is
# exactly what Perl prints for such a number is taken to have been one.
sub _scalar {
    my ($value) = @_;
    my $text = $value // return;
    return $value if $text !~ /\A-?\d+(?:[.]\d+)?(?:e[-+]\d+)?\z/ax;
    my $number = 0 + $text;
    return $value if $number ne $text || abs $number == $INFINITY;
    return $value if $text !~ /[.e]/x && $number >= -$STORABLE_INTS && $number < $STORABLE_INTS;
    return 0 + $text;
}

1;

__END__

=head1 NAME

MemQueue::Command::Format - Messages as memqueue prints them

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 bytes

A string as it is, and a reference as JSON.

=head2 data

A message as plain data that JSON can hold. A string is read as UTF-8 if it is that, else as
Latin-1.

=head2 json

Plain data as one line of JSON, in UTF-8.

=head2 lines

    my $text = lines( \@messages, $end_in_nul );

Turns the messages into L</bytes> in place, and returns them as they are printed.

=cut
