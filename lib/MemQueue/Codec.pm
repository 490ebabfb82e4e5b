package MemQueue::Codec;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.00';

my $WORTHWHILE_SIZE = 0.8;

sub freeze {
    my ($reference) = @_;
    local $@ = undef;
    require Storable;
    return Storable::nfreeze($reference);
}

sub thaw {
    my ($bytes) = @_;
    local $@ = undef;
    require Storable;
    local $SIG{__DIE__} = undef;
    my $reference = eval { Storable::thaw($bytes) };
    return $reference;
}

sub compress {
    my ($bytes) = @_;
    local $@ = undef;
    require Compress::Zlib;
    my $packed = Compress::Zlib::memGzip($bytes);
    return length($packed) < $WORTHWHILE_SIZE * length($bytes) ? $packed : undef;
}

sub decompress {
    my ($packed) = @_;
    local $@ = undef;
    require Compress::Zlib;
    return scalar Compress::Zlib::memGunzip($packed);
}

1;

__END__

=head1 NAME

MemQueue::Codec - Storable and gzip, loaded when a message first needs them

=head1 DESCRIPTION

Internal to L<MemQueue>. The formats are those of L<Cache::Memcached>.

=head2 compress

The gzipped bytes, or undef if that saves no more than a fifth.

=head2 decompress

The bytes, or undef if they are broken.

=head2 freeze

The bytes of a reference. Dies if Storable cannot store it.

=head2 thaw

The reference, or undef if the bytes are broken.

=cut
