package MemQueue::Command::Output;

use 5.014;
use strict;
use warnings;

use List::Util                qw(min);
use MemQueue::Command::Common qw(now output_state unread_output);
use Time::HiRes               qw(sleep);

our $VERSION = '1.10';

# No event says that a pipe has been read, so a wait for that looks again after a share of the time
# that it has lasted: soon for a fast reader, and seldom for a slow one.
my $PAUSE_SHARE    = 0.25;
my $SHORTEST_PAUSE = 0.00002;
my $LONGEST_PAUSE  = 0.02;

# The signal that interrupts us is often ending the reader too. This is how long we wait to see it
# go, and so to learn what it left unread.
my $READER_EXIT_TIME = 0.5;

sub new {
    my ($class) = @_;
    binmode STDOUT;
    return bless { is_pipe => -p STDOUT }, $class;
}

sub interrupt {
    my ($self) = @_;
    $self->{interrupted} = 1;
    return;
}

sub is_closed {
    my ($self) = @_;
    return $self->{closed} ||= output_state(0) eq 'closed';
}

sub await_room {
    my ($self) = @_;
    1 while !$self->{interrupted} && output_state($LONGEST_PAUSE) eq 'full';
    return !$self->{interrupted}  && !$self->is_closed;
}

sub put {
    my ( $self, $text ) = @_;
    $self->{written} = 0;
    while ( $self->{written} < length $text ) {
        $self->await_room or return 0;
        my $count = syswrite STDOUT, $text, length $text, $self->{written};
        $self->{written} += $count // 0;
        next                     if defined $count || $!{EINTR} || $!{EAGAIN};
        die "cannot write: $!\n" if !$!{EPIPE} && !$!{ECONNRESET};
        $self->{closed} = 1;
    }
    return 1;
}

sub await_reader {
    my ($self) = @_;
    my $start = now();
    while ( $self->_unread ) {
        return 0 if $self->{interrupted} || $self->is_closed;
        sleep min( $LONGEST_PAUSE, $SHORTEST_PAUSE + $PAUSE_SHARE * ( now() - $start ) );
    }
    return 1;
}

sub bytes_delivered {
    my ($self) = @_;
    my $deadline = now() + $READER_EXIT_TIME;
    sleep $LONGEST_PAUSE while $self->_unread && !$self->is_closed && now() < $deadline;
    return $self->{written} - ( $self->is_closed ? $self->_unread : 0 );
}

sub _unread {
    my ($self) = @_;
    return $self->{is_pipe} ? unread_output() : 0;
}

1;

__END__

=head1 NAME

MemQueue::Command::Output - Standard output, and how far its reader has come

=head1 DESCRIPTION

Internal to L<memqueue>. Only a pipe on Linux tells what has been read. Anywhere else, what is
written counts as read.

=head2 new

    my $output = MemQueue::Command::Output->new;

=head2 await_reader

Waits until all that was written has been read. False if the output closes, or is interrupted,
first.

=head2 await_room

Waits until something can be written. False likewise.

=head2 bytes_delivered

How much of the last L</put> a reader that has gone had read. If the reader is still there, all that
was written counts, since it will get that.

=head2 interrupt

Ends all waiting and writing. A signal handler may call it.

=head2 is_closed

Whether the reader has gone.

=head2 put

Writes the text. False if the output closes, or is interrupted, first. Dies on any other error.

=cut
