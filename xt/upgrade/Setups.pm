package Setups;

# What both releases in xt/upgrade.t agree on. It uses whichever MemQueue is in @INC.

use 5.014;
use strict;
use warnings;

use MemQueue;

# Each has the numbers of its servers, perhaps with weights, and perhaps the length of its names.
# Above 200 bytes a name is hashed in some keys, and above 225 release 1.00 numbers from 1.
my %SETUPS = (
    'one server'    => { servers => [0] },
    'three servers' => { servers => [ [ 0, 2 ], 1, [ 2, 3 ] ], namespace => 'shop:' },
    'long names'    => { servers => [ 0, 1 ], namespace => 'long:', length => 210 },
    'longer names'  => { servers => [ 1, 2 ], length => 226 },
    'longest names' => { servers => [ 2, 0 ], length => 236 },
);

sub all {
    my ( $class, @addresses ) = @_;
    my $server = sub { ref $_[0] ? [ $addresses[ $_[0][0] ], $_[0][1] ] : $addresses[ $_[0] ] };
    my @setups = map { bless { title => $_, %{ $SETUPS{$_} } }, $class } sort keys %SETUPS;
    $_->{servers} = [ map { $server->($_) } @{ $_->{servers} } ] for @setups;
    return @setups;
}

# One of every encoding.
sub messages {
    my $text = "\x{43f}\x{440}\x{438}";
    return (
        'plain',
        q{},
        '0',
        "\0\xff\r\n",
        $text,
        'z' x 5000,
        $text x 2000,
        { list => [ 1, undef, $text ] },
        [ 'z' x 5000 ],
        bless( [7], 'Thing' ),
        join( q{}, map { chr $_ * $_ % 251 } 1 .. 200_000 ),
    );
}

sub name {
    my ( $self, $purpose ) = @_;
    my $name = "$self->{title}-$purpose" =~ tr/ /-/r;
    return $name . 'x' x ( $self->{length} ? $self->{length} - length $name : 0 );
}

sub options {
    my ($self) = @_;
    return ( compress_threshold => 1000, namespace => $self->{namespace} // q{} );
}

sub _open {
    my ( $self, $class, $purpose, %options ) = @_;
    return $class->new( $self->name($purpose), $self->{servers}, { $self->options, %options } );
}

sub queue { my ( $self, @arguments ) = @_; return $self->_open( 'MemQueue',       @arguments ) }
sub lock  { my ( $self, @arguments ) = @_; return $self->_open( 'MemQueue::Lock', @arguments ) }
sub cell  { my ( $self, @arguments ) = @_; return $self->_open( 'MemQueue::Cell', @arguments ) }

sub SENDS   { return 3000 }
sub UPDATES { return 300 }

# Sends messages "sender:number" and receives by turns, singly and in batches. Then counts up a cell,
# and drains the queue. Returns what it received.
sub share {
    my ( $self, $sender ) = @_;
    my ( $queue, $cell, @got ) = ( $self->queue('shared'), $self->cell('counter') );
    my @unsent = map { "$sender:$_" } 1 .. SENDS();
    while (@unsent) {
        $queue->send( shift @unsent );
        $queue->send_many( splice @unsent, 0, rand 10 );
        push @got, rand() < .5 ? $queue->recv_many( 1 + int rand 10 ) : $queue->recv_wait(0) // ();
    }
    $cell->update( sub { ( $_[0] // 0 ) + 1 } ) for 1 .. UPDATES();
    push @got, $queue->recv_many( 7, wait => 0.05 ) while $queue->length;
    return @got;
}

1;
