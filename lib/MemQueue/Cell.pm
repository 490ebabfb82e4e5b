package MemQueue::Cell;

use 5.014;
use strict;
use warnings;

use MemQueue ();

our $VERSION = '1.10';

sub new {
    my ( $class, $key, @arguments ) = @_;
    return _open( ref $class || $class, MemQueue::Settings::parse(@arguments), $key );
}

sub _open {
    my ( $class, $settings, $key ) = @_;

    # Writers take turns, whatever limit the settings give other locks.
    my $spec = { settings => $settings, name => q{} . ( $key // q{} ), of_cell => 1, limit => 1 };
    return bless { spec => $spec, own_lock => MemQueue::Lock->_open( { %{$spec} } ) }, $class;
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
    MemQueue::Lock::_fail( $self->{own_lock}, 'a cell cannot hold undef' ) if !defined $value;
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
    $self->{own_lock}->_fail('update needs a code reference')
        if !MemQueue::Settings::is_code($code);
    my ( $lock,    $guard ) = _lock_for_writing($self);
    my ( $version, $old )   = $lock->_open_cell( 1, @options );
    my $new = $code->($old);
    if ( defined $new && !$lock->_write_cell( $version, $new ) ) {
        $lock->_fail('another client changed the cell meanwhile; nothing was stored');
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

=head1 SYNOPSIS

    use MemQueue::Cell;

    my $hits = MemQueue::Cell->new( 'hits', '127.0.0.1:11211' );
    $hits->update( sub { my ($old) = @_; ( $old // 0 ) + 1 } );
    print $hits->get, "\n";

=head1 DESCRIPTION

An ordinary key with a L<lock|MemQueue::Lock> of its own. Its value is encoded like a message, so by
default L<Cache::Memcached> can read it. It has no expiry, but the server can evict it like any
other.

A write goes only over the value that was read. So no update is lost, even if the lock runs out or a
client ignores it: the late writer dies and stores nothing. A connection that closes meanwhile does
no harm, as long as the lock and the value are unchanged. After a C<cache error> the value may have
been stored or not. Errors end in the cell's key.

=head1 METHODS

=head2 new

    my $cell = MemQueue::Cell->new( 'config', { ttl => 5 } );

Servers and options are those of L<MemQueue/new>. C<ttl> (default 30) and C<renew> are those of the
cell's L<lock|MemQueue::Lock/new>. Set C<renew> if an L</update> may take longer than C<ttl>.

=head2 get

    my $value = $cell->get;

The value, or undef. It takes no lock.

=head2 update

    my $stored = $cell->update( sub { my ($old) = @_; [ $old // (), 'more' ] }, wait => 5 );

Stores and returns the sub's result, under the lock. The sub gets the old value, or undef. If it
returns undef, the value stays as it is.

Without C<wait> it waits for ever. Dies if the wait runs out, or if the server refuses the value.
Dies too if another client has written, or taken the lock, while the sub ran.

=head2 set

    $cell->set( { mode => 'fast' }, wait => 5 );

Writes under the lock, for which it waits like L</update>. Dies if the wait runs out, or if the
server refuses the value.

=head2 lock

    if ( my $frozen = $cell->lock( wait => 5, renew => 1 ) ) {
        my $value = $cell->get;    # nobody else changes it in this block
        $cell->set('migrated');
    }

The cell's lock, held, or undef if it stays busy. While it is held, other Cell objects can read but
not write, and this one can still write. If it is lost, this one's writes die until it is released.

It takes C<wait>, C<ttl>, C<renew> and C<limit>. With a C<limit> above 1 it only counts its holders,
and no longer keeps writers out. A C<limit> that was given to C<new> does not apply.

=head2 waits

    my $count = $cell->waits;

How many times L</set> and L</update> have found the lock busy.

=cut
