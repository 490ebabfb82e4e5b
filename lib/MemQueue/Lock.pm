package MemQueue::Lock;

use 5.014;
use strict;
use warnings;

use MemQueue ();

our $VERSION = '1.00';

sub new {
    my ( $class, $name, @arguments ) = @_;
    my $spec = { settings => MemQueue::Settings::parse(@arguments), name => $name };
    return _open( ref $class || $class, $spec );
}

sub _open {
    my ( $class, $spec ) = @_;
    $spec->{name} = q{} . ( $spec->{name} // q{} );
    $spec->{ttl}  = $spec->{settings}{ttl} if !exists $spec->{ttl};
    my $self = bless {}, $class;
    _attach( $self, $spec );
    return $self;
}

# The lock methods of queues and cells end in a call to this, which so has their context.
sub _take {
    my ( $class, $spec, @pairs ) = @_;
    MemQueue::Report::fail('lock called in void context, where it would be released at once')
        if !defined wantarray;
    my %options = MemQueue::Settings::named( [qw(ttl wait)], @pairs );
    $spec->{ttl} = q{} . ( delete $options{ttl} // q{} ) if exists $options{ttl};
    my $self = _open( $class, $spec );
    return $self->acquire(%options) ? $self : undef;
}

sub synchronize {
    my ( $self, $code, @options ) = @_;
    MemQueue::Settings::require_code( synchronize => $code );
    my $guard = _is_acquired($self) ? undef : _guard($self);
    $self->acquire(@options) or MemQueue::Report::fail('the lock is still busy; the wait ran out');
    $guard //= _guard($self);

    my @result;
    if    (wantarray)           { @result = $code->() }
    elsif ( defined wantarray ) { $result[0] = $code->() }
    else                        { $code->() }

    if ( _is_acquired($self) && !$self->release ) {
        MemQueue::Report::fail('the lock was lost while the code ran');
    }
    return wantarray ? @result : $result[0];
}

1;

__END__

=head1 NAME

MemQueue::Lock - A lock on memcached

=cut
