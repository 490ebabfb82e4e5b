package MemQueue::Command::Recv;

use 5.014;
use strict;
use warnings;

use IO::Poll   qw(POLLERR POLLHUP POLLOUT);
use List::Util qw(min);
use MemQueue::Command;
use Scalar::Util qw(refaddr reftype);

our $VERSION = '1.00';

my $LARGEST_BATCH = 256;
my $BATCH_BYTES   = 2**16;    # what a pipe holds
my $WAIT_SLICE    = 0.2;      # between looks at the output

sub run {
    my ( $queue, $max, $wait ) = @_;
    $queue->recv_many( 0, wait => $wait //= 0 );    # checks the time
    my $self = { queue => $queue, wait => $wait, poll => IO::Poll->new, printed => 0 };
    binmode STDOUT;
    $self->{poll}->mask( \*STDOUT => POLLOUT );
    my @caught = MemQueue::Command::signals_to_catch();
    local @SIG{qw(PIPE XFSZ)} = ('IGNORE') x 2;
    local @SIG{@caught} = ( sub { $self->{signal} = $_[0] } ) x @caught;

    my ( $batch, $left ) = ( 1, $max // 9**9**9 );
    while ( $left > 0 ) {
        my @messages = _take( $self, min( $batch, $left ) ) or last;
        my $bytes    = _deliver( $self, \@messages ) // last;
        $left -= @messages;
        $batch = min( $LARGEST_BATCH, 4 * @messages, 1 + int $BATCH_BYTES * @messages / $bytes );
    }
    if ( my $signal = $self->{signal} ) {
        $queue->length;    # sends the last deletes
        local $SIG{$signal} = 'DEFAULT';
        kill $signal, $$;
    }
    return $self->{printed} || $self->{closed} ? 0 : 1;
}

sub _take {
    my ( $self, $count ) = @_;
    my $left = $self->{wait};
    while ( _await_output($self) ) {
        my $slice    = min( $left, $WAIT_SLICE );
        my @messages = $self->{queue}->_borrow_many( $count, wait => $slice );
        return @messages if @messages || $slice == 0;
        $left -= $slice;
    }
    return;
}

# False if it is time to stop.
sub _await_output {
    my ($self) = @_;
    my $poll = $self->{poll};
    1 while !$self->{signal} && $poll->poll($WAIT_SLICE) <= 0;
    $self->{closed} = 1 if $poll->events( \*STDOUT ) & ( POLLERR | POLLHUP );
    return !$self->{signal} && !$self->{closed};
}

# Returns the bytes written; or undef, having sent back each message that was not written whole.
sub _deliver {
    my ( $self, $messages ) = @_;
    my @lines   = map { ref($_) ? _json($_) : $_ } @{$messages};
    my $text    = join "\n", @lines, q{};
    my $written = 0;
    my $problem;
    while ( $written < length $text && !$problem && !$self->{closed} ) {
        my $count = syswrite STDOUT, $text, length($text) - $written, $written;
        $self->{closed} = 1    if !$count && $!{EPIPE};
        $problem        = "$!" if !$count && !$!{EPIPE} && !$!{EINTR} && !$!{EAGAIN};
        $written += $count // 0;
        last if $written < length $text && !$problem && !_await_output($self);
    }
    $self->{printed} ||= $written;
    if ( $written == length $text ) {
        $self->{queue}->_keep( scalar @lines );
        return $written;
    }
    $self->{queue}->_keep( scalar grep { ( $written -= 1 + length ) >= 0 } @lines );
    $self->{queue}->_send_back;
    die "cannot write: $problem\n" if $problem;
    return;
}

sub _json {
    my ($reference) = @_;
    require JSON::PP;
    state $json = JSON::PP->new->utf8->canonical->allow_nonref->max_depth;
    return $json->encode( scalar _plain( $reference, {} ) );
}

# Objects become their data, scalar references their value, and a cycle null.
sub _plain {
    my ( $value, $enclosing ) = @_;
    my $type = reftype($value) // return $value;
    return $value if JSON::PP::is_bool($value);
    my $address = refaddr($value);
    return if $enclosing->{$address};
    local $enclosing->{$address} = 1;

    no overloading;
    no warnings 'recursion';    ## no critic (ProhibitNoWarnings)
    return [ map { scalar _plain( $_, $enclosing ) } @{$value} ] if $type eq 'ARRAY';
    return { map { $_ => scalar _plain( $value->{$_}, $enclosing ) } keys %{$value} }
        if $type eq 'HASH';
    return $type eq 'REGEXP'
        ? scalar re::regexp_pattern($value)
        : scalar _plain( ${$value}, $enclosing );
}

1;

__END__

=head1 NAME

MemQueue::Command::Recv - memqueue recv

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 run

    my $status = run( $queue, $max, $wait );

=cut
