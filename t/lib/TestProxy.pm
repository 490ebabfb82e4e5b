package TestProxy;

# Stands in front of a TestServer. It counts round trips, makes the network slow or faulty, and can
# act a part:
#   text      speaks the text protocol only
#   basic     like MemcacheDB: only get, set, add, incr and delete; no expiry; answers `noreply`
#   immortal  nothing expires
#
# A fault strikes the next packet from a client that matches its pattern (a string is taken with
# /mx). Every fault takes these options:
#   skip        lets so many matching packets pass first
#   afterwards  lets all pass until another fault has struck
#   rate        strikes each matching packet with this probability, until `heal`
#   seed        for that choice
#   times       strikes at most so often; 1 unless there is a rate
#   silent      a lost request or reply is followed by silence, so that the client has to time
#               out; otherwise its connection is cut
# A fault that has never struck when the proxy is healed or ends fails the test.

use 5.014;
use strict;
use warnings;

use Carp qw(croak);
use IO::Select;
use IO::Socket::INET;
use List::Util   qw(first min sum);
use POSIX        ();
use Scalar::Util qw(weaken);
use Socket       qw(AF_UNIX IPPROTO_TCP PF_UNSPEC SHUT_WR SOCK_STREAM TCP_NODELAY);
use Storable     qw(fd_retrieve nstore_fd);
use Test::More   ();
use Time::HiRes  qw(CLOCK_MONOTONIC clock_gettime sleep);

my @proxies;    # weak references, so that END can check those that would outlive the test's verdict

sub CLONE_SKIP { return 1 }

sub new {
    my ( $class, $server, $part ) = @_;
    my $listener = IO::Socket::INET->new( LocalAddr => '127.0.0.1', Listen => 64 ) // croak $!;
    socketpair my $near, my $far, AF_UNIX, SOCK_STREAM, PF_UNSPEC or croak "socketpair: $!";
    $_->autoflush(1) for $near, $far;
    my $self = bless { owner => $$, port => $listener->sockport, control => $near }, $class;
    $self->{pid} = fork // croak "fork: $!";
    if ( $self->{pid} ) {
        weaken( $proxies[@proxies] = $self );
        return $self;
    }

    close $near or POSIX::_exit(1);
    local $SIG{PIPE} = 'IGNORE';
    my %state = ( backend => $server->address, part => $part, links => [], faults => [] );
    @state{qw(trips latency)} = ( 0, 0 );
    return POSIX::_exit( eval { _serve( \%state, $listener, $far ) } // 1 );
}

sub address { my ($self) = @_; return "127.0.0.1:$self->{port}" }

# How many times a client had to wait for a reply while `$code` ran.
sub round_trips {
    my ( $self, $code ) = @_;
    my $before = $self->_tell->{trips};
    $code->();
    return $self->_tell->{trips} - $before;
}

# Adds so many seconds to every round trip.
sub latency {
    my ( $self, $seconds ) = @_;
    $self->_tell( latency => $seconds );
    return;
}

# Neither the request nor anything after it on its connection reaches the server.
sub lose_request {
    my ( $self, $pattern, %how ) = @_;
    return $self->_arm( %how, kind => 'lost request', pattern => $pattern );
}

# The request reaches the server, but no more replies reach the client on that connection.
sub lose_reply_to {
    my ( $self, $pattern, %how ) = @_;
    return $self->_arm( %how, kind => 'lost reply', pattern => $pattern );
}

# The request reaches the server late, even if its client has hung up by then. Only what follows it
# on the same connection waits for it.
sub delay {
    my ( $self, $seconds, $pattern, %how ) = @_;
    return $self->_arm( %how, kind => 'late request', pattern => $pattern, seconds => $seconds );
}

# How often the faults have struck since the last `heal`.
sub fired {
    my ($self) = @_;
    return sum 0, map { $_->{fired} } @{ $self->_tell->{faults} };
}

# How many of the faults have not struck yet.
sub pending {
    my ($self) = @_;
    return scalar grep { !$_->{fired} } @{ $self->_tell->{faults} };
}

# Ends all faults, and waits until every late request has landed. Returns how often they struck.
sub heal {
    my ($self) = @_;
    my $fired = $self->_disarm;
    sleep 0.05 while $self->_tell->{late};
    return $fired;
}

sub _arm {
    my ( $self, %fault ) = @_;
    $fault{times} //= $fault{rate} ? ~0 : 1;
    $self->_tell(
        arm => { rate => 1, skip => 0, %fault, pattern => "$fault{pattern}", fired => 0 } );
    $self->{armed} = 1;
    return;
}

sub _disarm {
    my ($self) = @_;
    my @faults = @{ $self->_tell( disarm => 1 )->{faults} };
    $self->{armed} = 0;
    Test::More::fail("the $_->{kind} on /$_->{pattern}/ never happened")
        for grep { !$_->{fired} } @faults;
    return sum 0, map { $_->{fired} } @faults;
}

sub _tell {
    my ( $self, %order ) = @_;
    nstore_fd( \%order, $self->{control} );
    return fd_retrieve( $self->{control} );
}

sub _stop {
    my ($self) = @_;
    return if $$ != $self->{owner} || !$self->{pid};
    local ( $?, $!, $@ ) = ( 0, 0, q{} );
    $self->_disarm if $self->{armed};
    kill 'KILL', $self->{pid};
    waitpid delete $self->{pid}, 0;
    return;
}

sub DESTROY { my ($self) = @_; return $self->_stop }

END {
    $_->_stop for grep { ref eq __PACKAGE__ } @proxies;
}

# The rest runs in the proxy's own process. A link is one client's connection. Each of its two ends
# has a socket and an outbox of [when it is due, bytes], where no bytes stand for hanging up.

sub _now { return clock_gettime(CLOCK_MONOTONIC) }

sub _serve {
    my ( $state, $listener, $control ) = @_;
    while (1) {
        my %readable = map { $_ => 1 } _wait( $state, $listener, $control );
        for my $link ( @{ $state->{links} } ) {
            _hear_client( $state, $link ) if $readable{ $link->{client}{socket} };
            _hear_server( $state, $link ) if $readable{ $link->{server}{socket} };
            _flush($_) for @{$link}{qw(client server)};
        }
        @{ $state->{links} } = grep { !_is_over($_) } @{ $state->{links} };
        _accept( $state, $listener ) if $readable{$listener};
        last                         if $readable{$control} && !_obey( $state, $control );
    }
    return 0;
}

# Sleeps until there is something to do. Returns the sockets that can be read.
sub _wait {
    my ( $state, @sockets ) = @_;
    my $now        = _now();
    my @ends       = map  { @{$_}{qw(client server)} } @{ $state->{links} };
    my @sending    = grep { @{ $_->{outbox} } } @ends;
    my ($readable) = IO::Select->select(
        IO::Select->new( @sockets, map { $_->{socket} } grep { !$_->{hung_up} } @ends ),
        IO::Select->new( map { $_->{socket} } grep { $_->{outbox}[0][0] <= $now } @sending ),
        undef,
        scalar min( grep { $_ > 0 } map { $_->{outbox}[0][0] - $now } @sending ),
    );
    return @{ $readable // [] };
}

sub _obey {
    my ( $state, $control ) = @_;
    return 0 if eof $control;
    my $order = fd_retrieve($control);
    $state->{latency} = $order->{latency} // $state->{latency};
    if ( $order->{arm} ) {
        srand( $order->{arm}{seed} // 1 );
        push @{ $state->{faults} }, $order->{arm};
    }
    my $late = grep { $_->{late} && ( $_->{client}{hung_up} || @{ $_->{server}{outbox} } ) }
        @{ $state->{links} };
    nstore_fd( { trips => $state->{trips}, faults => $state->{faults}, late => $late }, $control );
    $state->{faults} = [] if $order->{disarm};
    return 1;
}

sub _accept {
    my ( $state, $listener ) = @_;
    my %link = ( input => q{} );
    for my $end (qw(client server)) {
        my $socket =
            $end eq 'client' ? $listener->accept : IO::Socket::INET->new( $state->{backend} );
        return if !$socket;
        $socket->setsockopt( IPPROTO_TCP, TCP_NODELAY, 1 );
        $socket->blocking(0);
        $link{$end} = { socket => $socket, outbox => [] };
    }
    push @{ $state->{links} }, \%link;
    return;
}

sub _is_over {
    my ($link) = @_;
    return $link->{cut}
        || !grep { !$_->{hung_up} || @{ $_->{outbox} } } @{$link}{qw(client server)};
}

# What has arrived: no bytes if the peer has hung up, and undef if it was a false alarm.
sub _read {
    my ($end) = @_;
    my $size  = sysread $end->{socket}, my $bytes, 1 << 16;
    return        if !defined $size && $!{EAGAIN};
    return $bytes if $size;
    $end->{hung_up} = 1;
    return q{};
}

sub _flush {
    my ($end) = @_;
    while ( my $next = $end->{outbox}[0] ) {
        last if $next->[0] > _now();
        if ( length $next->[1] ) {
            my $size = syswrite $end->{socket}, $next->[1];
            last if !defined $size && $!{EAGAIN};
            substr $next->[1], 0, $size // length $next->[1], q{};
            last if length $next->[1];
        }
        else { shutdown $end->{socket}, SHUT_WR }
        shift @{ $end->{outbox} };
    }
    return;
}

sub _hear_client {
    my ( $state, $link ) = @_;
    my $bytes = _read( $link->{client} ) // return;
    my $due   = _now() + $state->{latency} / 2;
    if ( length $bytes ) {
        $link->{asked} = 1;
        $due += _strike( $state, $link, $bytes );
        return if $link->{swallowing};
        if ( $state->{part} ) {
            $link->{input} .= $bytes;
            $bytes = _rewrite( $state->{part}, $link );
            return if !length $bytes;
        }
    }
    push @{ $link->{server}{outbox} }, [ $due, $bytes ];
    return;
}

sub _hear_server {
    my ( $state, $link ) = @_;
    my $bytes = _read( $link->{server} ) // return;
    $link->{late} = 0 if !@{ $link->{server}{outbox} };
    if ( length $bytes && ( my $fault = $link->{doomed} ) ) {
        $fault->{fired}++ if !$link->{muted}++;
        $link->{cut} = !$fault->{silent};
        return;
    }
    $state->{trips}++ if length $bytes && delete $link->{asked};
    push @{ $link->{client}{outbox} }, [ _now() + $state->{latency} / 2, $bytes ];
    return;
}

# Lets a fault strike this packet, if one is due. Returns by how many seconds the packet is late.
sub _strike {
    my ( $state, $link, $bytes ) = @_;
    return 0 if $link->{swallowing} || $link->{doomed};
    my @faults = grep { $_->{times} && $bytes =~ /$_->{pattern}/mx } @{ $state->{faults} };
    @faults = grep { !$_->{afterwards} } @faults if !grep { $_->{fired} } @{ $state->{faults} };
    my $fault = first { $_->{skip}-- <= 0 && rand() < $_->{rate} } @faults;
    return 0 if !$fault;

    $fault->{times}--;
    if ( $fault->{kind} eq 'lost reply' ) {
        $link->{doomed} = $fault;    # it has fired only when there is a reply to lose
        return 0;
    }
    $fault->{fired}++;
    if ( $fault->{kind} eq 'lost request' ) {
        @{$link}{qw(swallowing cut)} = ( 1, !$fault->{silent} );
        return 0;
    }
    $link->{late} = 1;
    return $fault->{seconds};
}

# Takes the whole commands off the client's input. memcached answers `unknown` with ERROR.
sub _rewrite {
    my ( $part, $link ) = @_;
    my $output = q{};
    while ( $link->{input} =~ /\A([^\n]*\n)/x ) {
        my $line   = $1;
        my @words  = split q{ }, $line;
        my $verb   = $words[0] // q{};
        my $stores = $verb =~ /\A(?:set|add|cas)\z/x;
        my $size   = length($line) + ( $stores ? $words[4] + 2 : 0 );
        last if length $link->{input} < $size;
        my $data = substr substr( $link->{input}, 0, $size, q{} ), length $line;

        $words[3] = 0 if $stores && $part ne 'text';
        pop @words if $part eq 'basic' && @words && $words[-1] eq 'noreply';
        my $known = $part eq 'basic' ? qr/\A(?:get|set|add|incr|delete|quit)\z/x : qr/\A[a-z]+\z/x;
        $output .= $verb =~ $known ? "@words\r\n$data" : "unknown\r\n";
    }
    return $output;
}

1;
