package OldQueue;

# Clients from 2009, for the tests and the benchmark.

use 5.014;
use strict;
use warnings;

use Cache::Memcached;
use Carp qw(croak);

# Loads the original MemQueue.pm from a folder, under another name, and returns that.
sub original {
    my ($folder) = @_;
    open my $file, '<', "$folder/MemQueue.pm" or croak "$folder/MemQueue.pm: $!";
    my $source = do { local $/ = undef; readline $file };
    close $file                                                 or croak "close: $!";
    $source =~ s/^package[ ]MemQueue;/package OriginalQueue;/mx or croak 'this is not the original';
    eval $source                                                or croak $@;    ## no critic (ProhibitStringyEval)
    return 'OriginalQueue';
}

sub original_folder {
    my $folder = $ENV{MEMQUEUE_ORIGINAL} // '../shared/original';
    return -f "$folder/MemQueue.pm" ? $folder : ();
}

# This class, and the original where there is a copy of it.
sub classes {
    return __PACKAGE__, map { original($_) } original_folder();
}

# The same commands as the original's, for where it is absent.
sub new {
    my ( $class, $name, $servers, %options ) = @_;
    my $self = bless { memd => Cache::Memcached->new( servers => $servers, %options ) }, $class;
    @{$self}{qw(name head tail)} = map { "MEMQUEUE_$name$_" } q{}, '_head', '_tail';
    $self->{memd}->add( $_, 0 ) for @{$self}{qw(head tail)};
    return $self;
}

sub _next_key {
    my ( $self, $counter ) = @_;
    return $self->{name} . ( $self->{memd}->incr( $self->{$counter} ) // croak 'cache error' );
}

sub send {
    my ( $self, $message ) = @_;
    return $self->{memd}->set( $self->_next_key('head'), $message );
}

sub recv {
    my ($self) = @_;
    return $self->length ? $self->{memd}->get( $self->_next_key('tail') ) : 'empty';
}

sub length {
    my ($self) = @_;
    my ( $head, $tail ) = map { $self->{memd}->get($_) } @{$self}{qw(head tail)};
    return $head - $tail;
}

1;
