package MemQueue::Cell;

use 5.014;
use strict;
use warnings;

use MemQueue ();

our $VERSION = '1.00';

sub new {
    my ( $class, $key, @arguments ) = @_;
    return _open( ref $class || $class, MemQueue::Settings::parse(@arguments), $key );
}

sub _open {
    my ( $class, $settings, $key ) = @_;
    my $spec = { settings => $settings, name => $key, of_cell => 1 };
    return bless { spec => $spec, own_lock => MemQueue::Lock->_open($spec) }, $class;
}

sub get {
    my ($self) = @_;
    return MemQueue::Lock::_get_cell( $self->{own_lock} );
}

sub lock {
    my ( $self, @options ) = @_;
    my @arguments = ( { %{ $self->{spec} } }, @options );
    return MemQueue::Lock->_take(@arguments) if !defined wantarray;

    my $lock = MemQueue::Lock->_take(@arguments);
    if ($lock) {
        require Scalar::Util;
        Scalar::Util::weaken( $self->{users_lock} = $lock );
    }
    return $lock;
}

sub set {
    my ( $self, $value, @options ) = @_;
    MemQueue::Report::fail('a cell cannot hold undef') if !defined $value;
    my ( $lock, $guard ) = _lock_for_writing($self);

    # Only a client that ignores the lock makes this go round again.
    while (1) {
        my ($version) = $lock->_open_cell( 0, @options );
        last if $lock->_write_cell( $version, $value );
    }
    return 1;
}

sub update {
    my ( $self, $code, @options ) = @_;
    MemQueue::Settings::require_code( update => $code );
    my ( $lock,    $guard ) = _lock_for_writing($self);
    my ( $version, $old )   = $lock->_open_cell( 1, @options );
    my $new = $code->($old);
    if ( defined $new && !$lock->_write_cell( $version, $new ) ) {
        MemQueue::Report::fail('another client changed the cell meanwhile; nothing was stored');
    }
    return $new;
}

sub waits {
    my ($self) = @_;
    return MemQueue::Lock::waits( $self->{own_lock} );
}

# A lock that is not acquired yet comes with a guard, which releases it at the end of its scope.
sub _lock_for_writing {
    my ($self) = @_;
    my ( $users, $own ) = @{$self}{qw(users_lock own_lock)};
    return $users if $users && $users->_is_acquired;
    return $own   if MemQueue::Lock::_is_acquired($own);
    return ( $own, $own->_guard );
}

1;

__END__

=head1 NAME

MemQueue::Cell - One memcached key that several processes write

=cut
