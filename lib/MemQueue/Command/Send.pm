package MemQueue::Command::Send;

use 5.014;
use strict;
use warnings;

use MemQueue::Command;

our $VERSION = '1.00';

my $READ_SIZE    = 2**18;
my $LONGEST_LINE = 2**27;

sub run {
    my ( $queue, @messages ) = @_;
    return _stream($queue) if !@messages;
    _send( $queue, \@messages, 'message', 0 );
    return 0;
}

# Each read takes what has arrived, so a slow pipe's lines are not held back.
sub _stream {
    my ($queue) = @_;
    my ( $pending, $sent ) = ( q{}, 0 );
    binmode STDIN;
    while (1) {
        my $read = sysread STDIN, $pending, $READ_SIZE, length $pending;
        next                                             if !defined $read && _await_input();
        die "cannot read: $!; lines 1-$sent were sent\n" if !defined $read;
        if ( $read && index( $pending, "\n", length($pending) - $read ) < 0 ) {
            next if length $pending <= $LONGEST_LINE;
            die 'line ' . ( $sent + 1 ) . " is too large; it and all after it were not sent\n";
        }

        $pending =~ s/\A\xef\xbb\xbf//x if !$sent;
        my @lines = index( $pending, "\r" ) < 0 ? split /\n/x, $pending, -1 : split /\r?\n/x,
            $pending, -1;
        $pending = $read || !length $lines[-1] ? pop @lines : q{};
        _send( $queue, \@lines, 'line', $sent );
        $sent += @lines;
        last if !$read;
    }
    return 0;
}

# The input may have been left non-blocking.
sub _await_input {
    return $!{EINTR} if !$!{EAGAIN};
    vec( my $readable = q{}, fileno STDIN, 1 ) = 1;
    select $readable, undef, undef, undef;    ## no critic (ProhibitSleepViaSelect)
    return 1;
}

sub _send {
    my ( $queue, $messages, $unit, $before ) = @_;
    return if eval { $queue->send_many( @{$messages} ); 1 };
    my $cause = MemQueue::Command::cause($@);

    # What is unsent is the end of the batch, but for a few that a filling server may have taken.
    my ( @unsent, @numbers ) = $queue->unsent;
    for my $index ( reverse 0 .. $#{$messages} ) {
        next if !@unsent || $messages->[$index] ne $unsent[-1];
        pop @unsent;
        unshift @numbers, $before + $index + 1;
    }
    my $rest = $before + @{$messages} + 1;
    $rest = pop @numbers while @numbers && $numbers[-1] == $rest - 1;
    my $which = join q{, }, map( { "$unit $_" } @numbers ), "$unit $rest and all after it";
    my $count = $rest - 1 - @numbers;
    die "$cause; $count sent; "
        . ( $cause =~ /\Arefused/x ? 'not sent' : 'not known to be sent' )
        . ": $which\n";
}

1;

__END__

=head1 NAME

MemQueue::Command::Send - memqueue send

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 run

    my $status = run( $queue, @messages );

=cut
