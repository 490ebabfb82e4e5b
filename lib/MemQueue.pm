package MemQueue;

use 5.014;
use strict;
use warnings;
use warnings::register;

use MemQueue::Cell;
use MemQueue::Codec;
use MemQueue::Job;
use MemQueue::Lock;
use MemQueue::Report;
use MemQueue::Settings;
use XSLoader;

our $VERSION = '1.00';

XSLoader::load( __PACKAGE__, $VERSION );

sub PREFIX { return 'MEMQUEUE_' }

sub new {
    my ( $class, $name, @arguments ) = @_;
    MemQueue::Report::fail('queue name required') if !defined $name;
    my $settings = MemQueue::Settings::parse(@arguments);
    return _open( ref $class || $class, PREFIX() . $name, $settings, $settings->{max_messages} );
}

sub _open {
    my ( $class, $name, $settings, $max_messages ) = @_;
    my $self = bless { name => $name, head => "${name}_head", tail => "${name}_tail" }, $class;
    _attach(
        $self,
        {
            settings     => $settings,
            max_messages => $max_messages,
            max_attempts => $settings->{max_attempts},
        }
    );
    return $self;
}

sub cell {
    my ( $self, $key ) = @_;
    return MemQueue::Cell->_open( _spec($self)->{settings}, $key );
}

sub failed_queue {
    my ($self) = @_;
    return _open( __PACKAGE__, _failed_name($self), _spec($self)->{settings} );
}

sub lock {
    my ( $self, $name, @options ) = @_;
    return MemQueue::Lock->_take( { settings => _spec($self)->{settings}, name => $name },
        @options );
}

sub unsent {
    my ($self) = @_;
    return @{ _spec($self)->{unsent} // [] };
}

sub work {
    my ( $self, @arguments ) = @_;
    require MemQueue::Worker;
    return MemQueue::Worker::run( $self, @arguments );
}

1;

__END__

=head1 NAME

MemQueue - Message queue, job queue and locks on memcached

=cut
