package DelayLine;

# A slow link to a TestServer: requests arrive late, and do not wait for each other.

use 5.014;
use strict;
use warnings;

use IO::Select;
use IO::Socket::INET;
use List::Util qw(max);
use Socket     qw(IPPROTO_TCP TCP_NODELAY);
use TestKit    qw(now reap spawn);

sub new {
    my ( $class, $server, $delay ) = @_;
    my $listener = IO::Socket::INET->new( LocalAddr => '127.0.0.1', Listen => 64 ) or die "$!\n";
    my $child    = spawn sub { _relay( $listener, $server->address, $delay ) };
    return bless { child => $child, port => $listener->sockport, owner => $$ }, $class;
}

sub port    { my ($self) = @_; return $self->{port} }
sub address { my ($self) = @_; return "127.0.0.1:$self->{port}" }
sub pid     { my ($self) = @_; return $self->{child}{pid} }

sub _relay {
    my ( $listener, $backend, $delay ) = @_;
    local $SIG{PIPE} = 'IGNORE';
    my $select = IO::Select->new($listener);
    my ( %peer_of, %is_client, @in_flight );
    while (1) {
        for my $from (
            $select->can_read( @in_flight ? max( 0, $in_flight[0][0] - now() ) : undef ) )
        {
            if ( $from == $listener ) {
                my @ends = ( scalar $listener->accept, IO::Socket::INET->new($backend) );
                $_->setsockopt( IPPROTO_TCP, TCP_NODELAY, 1 ) for @ends;
                @peer_of{@ends}   = reverse @ends;
                @is_client{@ends} = ( 1, 0 );
                $select->add(@ends);
            }
            elsif ( sysread $from, my $bytes, 1 << 18 ) {
                if ( $is_client{$from} ) {
                    push @in_flight, [ now() + $delay, $peer_of{$from}, $bytes ];
                }
                else { print { $peer_of{$from} } $bytes }
            }
            else {
                $select->remove($from);
                shutdown delete $peer_of{$from}, 1 if !$is_client{$from};
            }
        }
        while ( @in_flight && $in_flight[0][0] <= now() ) {
            my ( undef, $to, $bytes ) = @{ shift @in_flight };
            print {$to} $bytes;
        }
    }
    return;
}

sub DESTROY {
    my ($self) = @_;
    local $? = 0;
    reap $self->{child}, 'KILL' if $$ == $self->{owner};
    return;
}

1;
