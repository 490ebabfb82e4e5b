package TestProxy;

# Stands in front of a TestServer. It counts round trips, and can act a part:
#   text      speaks the text protocol only
#   basic     like MemcacheDB: only get, set, add, incr and delete; no expiry; answers `noreply`
#   immortal  nothing expires
# and can be told to lose a reply or hold up a request.

use 5.014;
use strict;
use warnings;

use Carp qw(croak);
use IO::Select;
use IO::Socket::INET;
use POSIX       ();
use Socket      qw(AF_UNIX IPPROTO_TCP PF_UNSPEC SOCK_STREAM TCP_NODELAY);
use Time::HiRes qw(sleep);

sub new {
    my ( $class, $server, $part ) = @_;
    my $listener = IO::Socket::INET->new( LocalAddr => '127.0.0.1', Listen => 64 ) // croak $!;
    socketpair my $near, my $far, AF_UNIX, SOCK_STREAM, PF_UNSPEC or croak "socketpair: $!";
    $_->autoflush(1) for $near, $far;
    my $self = bless { owner => $$, port => $listener->sockport, control => $near }, $class;
    $self->{pid} = fork // croak "fork: $!";
    return $self if $self->{pid};

    close $near or POSIX::_exit(1);
    local $SIG{PIPE} = 'IGNORE';
    _serve( { backend => $server->address, part => $part // q{}, trips => 0 }, $listener, $far );
    return POSIX::_exit(0);
}

sub address { my ($self) = @_; return "127.0.0.1:$self->{port}" }

sub _tell {
    my ( $self, $order ) = @_;
    print { $self->{control} } "$order\n";
    return 0 + readline $self->{control};
}

# How many times a client had to wait for a reply while `$code` ran.
sub round_trips {
    my ( $self, $code ) = @_;
    my $before = $self->_tell('count');
    $code->();
    return $self->_tell('count') - $before;
}

# The next request that matches reaches the server, but its reply is lost: the client is cut off.
sub lose_reply_to {
    my ( $self, $pattern ) = @_;
    return $self->_tell("lose 0 $pattern");
}

# The next request that matches reaches the server late. Others wait for it too.
sub delay {
    my ( $self, $seconds, $pattern ) = @_;
    return $self->_tell("delay $seconds $pattern");
}

sub _serve {
    my ( $state, $listener, $control ) = @_;
    my $select = IO::Select->new( $listener, $control );
    my %pair_of;
    while (1) {
        for my $ready ( $select->can_read ) {
            if ( $ready == $control ) {
                my ( $order, @details ) = split q{ }, readline($control) // return;
                $state->{$order} = [ shift @details, join q{ }, @details ];
                print {$control} "$state->{trips}\n";
            }
            elsif ( $ready == $listener ) {
                my @ends = ( scalar $listener->accept, IO::Socket::INET->new( $state->{backend} ) );
                next if !$ends[0] || !$ends[1];
                $_->setsockopt( IPPROTO_TCP, TCP_NODELAY, 1 ) for @ends;
                @pair_of{@ends} = ( { client => $ends[0], server => $ends[1], input => q{} } ) x 2;
                $select->add(@ends);
            }
            elsif ( my $pair = $pair_of{$ready} ) {
                next if _relay( $state, $pair, $ready );
                $select->remove( @{$pair}{qw(client server)} );
                delete @pair_of{ @{$pair}{qw(client server)} };
            }
        }
    }
    return;
}

sub _due {
    my ( $state, $order, $request ) = @_;
    return if !$state->{$order} || $request !~ /$state->{$order}[1]/mx;
    return delete $state->{$order};
}

# False once the connection is to be closed.
sub _relay {
    my ( $state, $pair, $from ) = @_;
    sysread $from, my $bytes, 1 << 16 or return 0;
    if ( $from == $pair->{server} ) {
        return 0          if $pair->{doomed};
        $state->{trips}++ if delete $pair->{asked};
        return print { $pair->{client} } $bytes;
    }
    $pair->{asked}  = 1;
    $pair->{doomed} = 1 if _due( $state, 'lose', $bytes );
    if ( my $delay = _due( $state, 'delay', $bytes ) ) {
        sleep $delay->[0];
    }
    return print { $pair->{server} } $bytes if !$state->{part};
    $pair->{input} .= $bytes;
    return print { $pair->{server} } _rewrite( $state->{part}, $pair );
}

# Takes the whole commands off the client's input. memcached answers `unknown` with ERROR.
sub _rewrite {
    my ( $part, $pair ) = @_;
    my $output = q{};
    while ( $pair->{input} =~ /\A([^\n]*\n)/x ) {
        my $line   = $1;
        my @words  = split q{ }, $line;
        my $verb   = $words[0] // q{};
        my $stores = $verb =~ /\A(?:set|add|cas)\z/x;
        my $size   = length($line) + ( $stores ? $words[4] + 2 : 0 );
        last if length $pair->{input} < $size;
        my $data = substr substr( $pair->{input}, 0, $size, q{} ), length $line;

        $words[3] = 0 if $stores && $part ne 'text';
        pop @words if $part eq 'basic' && @words && $words[-1] eq 'noreply';
        my $known = $part eq 'basic' ? qr/\A(?:get|set|add|incr|delete|quit)\z/x : qr/\A[a-z]+\z/x;
        $output .= $verb =~ $known ? "@words\r\n$data" : "unknown\r\n";
    }
    return $output;
}

sub DESTROY {
    my ($self) = @_;
    return if $$ != $self->{owner};
    local ( $?, $! ) = ( 0, 0 );
    kill 'KILL', $self->{pid};
    waitpid $self->{pid}, 0;
    return;
}

1;
