package MemQueue::Command::Common;

use 5.014;
use strict;
use warnings;

use Exporter qw(import);
use MemQueue;

our $VERSION = '1.10';

our @EXPORT_OK = qw(
    adopt_orphans answer cause complain end_by given_options now output_state queue settings
    signals_to_catch unread_output
);

sub answer {
    my (@text) = @_;
    binmode STDOUT;
    print {*STDOUT} @text and close STDOUT or die "cannot write: $!\n";
    return 0;
}

sub cause {
    my ($error) = @_;
    my $place = qr/[ ]at[ ](?!.*[ ]at[ ]).*[ ]line[ ]\d+.*[.]\n\z/x;
    return "$error" =~ s/\AMemQueue:[ ]|$place|\s+\z//grx;
}

sub complain {
    my ($error) = @_;
    print {*STDERR} 'memqueue: ', cause($error) =~ s/\s*\n\s*/ /grx, "\n";
    return;
}

sub end_by {
    my ($signal) = @_;
    local $SIG{$signal} = 'DEFAULT';

    # Perl blocks a signal while its handler runs, and a handler may be the caller.
    require POSIX;
    POSIX::sigprocmask( POSIX::SIG_SETMASK(), POSIX::SigSet->new );
    return kill $signal, $$;
}

sub given_options {
    my ( $options, @names ) = @_;
    return map { exists $options->{$_} ? ( tr/-/_/r => $options->{$_} ) : () } @names;
}

sub queue {
    my ( $name, $options, %settings ) = @_;
    return MemQueue->new( $name, settings( $options, utf8 => 0, %settings ) );
}

sub settings {
    my ( $options, %settings ) = @_;
    return { given_options( $options, qw(servers namespace) ), %settings };
}

sub signals_to_catch {
    my (@more) = @_;
    return grep { ( $SIG{$_} // q{} ) ne 'IGNORE' } qw(ALRM HUP INT QUIT TERM USR1 USR2), @more;
}

1;

__END__

=head1 NAME

MemQueue::Command::Common - What the commands of memqueue share

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 adopt_orphans

On Linux, makes this process the parent of any descendant whose own parent ends.

=head2 answer

Prints a command's whole output, and returns the exit status 0. Dies if it cannot be written.

=head2 cause

An error's text, without the place in the program.

=head2 complain

Prints an error or a warning as one line on standard error.

=head2 end_by

Ends this process by a signal that it had caught, so that its parent sees why it ended.

=head2 given_options

    my %pairs = given_options( $options, qw(max-idle ttl) );

Those of these options that the command line has, as the library spells them.

=head2 now

Seconds on a clock that never goes back.

=head2 output_state

Waits up to so many seconds for standard output to be C<open> for a write, or C<closed> by its
reader. Otherwise it is C<full>.

=head2 queue

    my $queue = queue( $name, $options, readonly => 1 );

A L<MemQueue> whose strings are bytes.

=head2 settings

A constructor's options: the command line's servers and namespace, and any further pairs.

=head2 signals_to_catch

The signals that users send to end a program, and any further ones, less those that this process was
started to ignore.

=head2 unread_output

How many bytes are in the pipe that is standard output. Linux tells that even after the reader has
left; other systems say 0.

=cut
