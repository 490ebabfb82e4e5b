package MemQueue::Command::Input;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.10';

my $READ_SIZE       = 2**18;    # thousands of lines a batch, and still little memory
my $LONGEST_MESSAGE = 2**27;    # bounds the memory for input that has no line ends
my $SAMPLE_SIZE     = 2**12;    # enough of the input's start to tell its encoding

my $LAST_CODE_POINT = 0x10_ffff;

sub new {
    my ( $class, $ends_in_nul ) = @_;
    binmode STDIN;
    return bless { by_lines => !$ends_in_nul, pending => q{}, at_start => 1 }, $class;
}

sub next_batch {
    my ($self) = @_;
    return if $self->{at_end};
    $self->_read_a_message;
    $self->_check_start                                     if delete $self->{at_start};
    die "a message is too large: it has more than 128 MB\n" if $self->{too_large};

    my @messages =
          !$self->{by_lines}                  ? split /\0/x,    $self->{pending}, -1
        : index( $self->{pending}, "\r" ) < 0 ? split /\n/x,    $self->{pending}, -1
        :                                       split /\r?\n/x, $self->{pending}, -1;
    $self->{pending} = pop @messages if !$self->{at_end} || !length $messages[-1];
    return \@messages;
}

# Each read takes only what has arrived, so the messages of a slow pipe are not held back.
sub _read_a_message {
    my ($self) = @_;
    my $end = $self->{by_lines} ? "\n" : "\0";
    while ( !$self->{at_end} && !$self->{too_large} ) {
        my $known = length $self->{pending};
        my $count = sysread STDIN, $self->{pending}, $READ_SIZE, $known;
        _await_input() if !defined $count;
        return         if index( $self->{pending}, $end, $known ) >= 0;
        $self->{at_end}    = defined $count && $count == 0;
        $self->{too_large} = length $self->{pending} > $LONGEST_MESSAGE;
    }
    return;
}

# After a read that failed. Another program may have left the input non-blocking.
sub _await_input {
    die "cannot read: $!\n" if !$!{EAGAIN} && !$!{EINTR};
    vec( my $readable = q{}, fileno STDIN, 1 ) = 1;
    select $readable, undef, undef, undef;    ## no critic (ProhibitSleepViaSelect)
    return;
}

sub _check_start {
    my ($self) = @_;
    my $sample = substr $self->{pending}, 0, $SAMPLE_SIZE;
    if ( my $encoding = _marked_encoding($sample) // $self->_unmarked_encoding($sample) ) {
        die "the input is $encoding; convert it first, with iconv -f $encoding -t UTF-8\n";
    }
    return if !$self->{by_lines};
    if ( index( $self->{pending}, "\n" ) < 0 && index( $self->{pending}, "\r" ) >= 0 ) {
        die "the input's lines end in CR alone; convert it first, with tr '\\r' '\\n'\n";
    }
    $self->{pending} =~ s/\A\xef\xbb\xbf//x;
    return;
}

sub _marked_encoding {
    my ($sample) = @_;
    return 'UTF-32' if $sample =~ /\A(?:\xff\xfe\0\0|\0\0\xfe\xff)/x;
    return 'UTF-16' if $sample =~ /\A(?:\xff\xfe|\xfe\xff)/x;
    return;
}

# Without a byte order mark, UTF-32 shows by the NULs in every character. UTF-16 has them only beside
# Latin characters. It takes a whole first line of those, or a CRLF, or else every LF of several, as
# lines of other binary data are welcome.
sub _unmarked_encoding {
    my ( $self, $sample ) = @_;
    return if !$self->{by_lines} || index( $sample, "\0" ) < 0;
    for my $order ( [ 'UTF-32LE', 'V*' ], [ 'UTF-32BE', 'N*' ] ) {
        my @codes = unpack $order->[1], $sample;
        return $order->[0] if @codes > 1 && !grep { $_ == 0 || $_ > $LAST_CODE_POINT } @codes;
    }
    my $line_ends = $sample =~ tr/\n//;
    for my $order ( [ 'UTF-16LE', 'v*' ], [ 'UTF-16BE', 'n*' ] ) {
        my $text = pack 'U*', unpack $order->[1], $sample;
        next               if $text =~ /\0/x;
        return $order->[0] if $text =~ /\A[^\n\x{100}-\x{ffff}]{2,}(?:\n|\z)|\r\n/x;
        return $order->[0] if $line_ends > 1 && $line_ends == $text =~ tr/\n//;
    }
    return;
}

1;

__END__

=head1 NAME

MemQueue::Command::Input - Standard input as messages

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 new

    my $input = MemQueue::Command::Input->new($ends_in_nul);

=head2 next_batch

An array of the whole messages that have arrived, or undef after the end. The first call dies if the
input is in a form that would become the wrong messages.

=cut
