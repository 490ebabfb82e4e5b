package MemQueue::Command::Recv;

use 5.014;
use strict;
use warnings;

use List::Util                qw(max min);
use MemQueue::Command::Common qw(end_by now queue signals_to_catch);
use MemQueue::Command::Format;
use MemQueue::Command::Output;

our $VERSION = '1.10';

my $FOR_EVER   = 9**9**9;
my $WAIT_SLICE = 0.2;       # how soon an idle wait notices that the reader has gone

# A batch is what the reader gets through in this time, and at most twice the one before. That
# bounds what a KILL, or a reader with a buffer of its own, can lose.
my $BATCH_TIME    = 0.01;
my $LARGEST_BATCH = 1024;     # a larger one is no faster
my $BATCH_BYTES   = 2**20;    # nor is one with more bytes

# From this size on, the reader is so fast that a wait for the server would show. The next batch is
# then fetched while it reads.
my $FAST_BATCH = 256;

# A batch is only borrowed from the queue object, until the reader has read it.
sub recv {
    my ( $options, $name ) = @_;
    my $queue  = queue( $name, $options );
    my $output = MemQueue::Command::Output->new;
    my $self   = { queue => $queue, output => $output, options => $options };

    my $signal;
    my @caught = signals_to_catch();
    local @SIG{qw(PIPE XFSZ)} = ('IGNORE') x 2;
    local @SIG{@caught} = ( sub { $signal = $_[0]; $output->interrupt } ) x @caught;

    my $error = eval { _deliver($self); 1 } ? undef : $@;
    _return_unread($self);
    die $error if defined $error;    ## no critic (RequireCarping)
    if ($signal) {
        $queue->length;              # sends any deletes that wait for the next request
        end_by($signal);
    }
    return $self->{has_printed} || $output->is_closed ? 0 : 1;
}

sub _deliver {
    my ($self) = @_;
    my ( $size, $left ) = ( 1, $self->{options}{max} // $FOR_EVER );
    while ( $left > 0 ) {
        my $batch = _borrow( $self, min( $size, $left ) ) or return;
        my $text  = MemQueue::Command::Format::lines( $batch, $self->{options}{null} );
        my $start = now();
        @{$self}{qw(unread has_printed)} = ( $batch, 1 );
        $self->{output}->put($text) or return;
        my $writing = now() - $start;
        $self->{queue}->_borrow_ahead( min( 2 * @{$batch}, $left ) ) if @{$batch} >= $FAST_BATCH;
        $start = now();
        $self->{output}->await_reader or return;
        $self->{queue}->_keep( scalar @{ delete $self->{unread} } );

        my $time   = max( $writing + now() - $start, $BATCH_TIME / 2 );
        my $growth = min( $BATCH_TIME / $time, $BATCH_BYTES / length $text );
        $size = max( 1, min( $LARGEST_BATCH, int $growth * @{$batch} ) );
        $left -= @{$batch};
    }
    return;
}

# The next messages, or false if it is time to stop.
sub _borrow {
    my ( $self, $count ) = @_;
    my $left = $self->{options}{wait} // 0;
    $left = $FOR_EVER if $left =~ /inf/ix;
    while ( $self->{output}->await_room ) {
        my $slice    = min( $left, $WAIT_SLICE );
        my @messages = $self->{queue}->_borrow_many( $count, wait => $slice );
        return \@messages if @messages;
        last              if $slice == 0;
        $left -= $slice;
    }
    return;
}

# Each message that was not delivered whole goes to the back of the queue.
sub _return_unread {
    my ($self) = @_;
    if ( my $batch = $self->{unread} ) {
        my $bytes = $self->{output}->bytes_delivered;
        $self->{queue}->_keep( scalar grep { ( $bytes -= 1 + length ) >= 0 } @{$batch} );
    }
    $self->{queue}->_send_back;
    return;
}

1;

__END__

=head1 NAME

MemQueue::Command::Recv - memqueue recv

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 recv

    my $status = recv( $options, $name );

=cut
