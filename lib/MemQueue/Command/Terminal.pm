package MemQueue::Command::Terminal;

use 5.014;
use strict;
use warnings;

use POSIX qw(SIGTSTP SIGTTIN SIGTTOU tcgetpgrp tcsetpgrp);

our $VERSION = '1.10';

sub new {
    my ($class) = @_;
    open my $device, '<', '/dev/tty' or return;    ## no critic (RequireBriefOpen)
    return bless { device => $device }, $class;
}

sub is_with {
    my ( $self, $group_id ) = @_;
    return tcgetpgrp( fileno $self->{device} ) == $group_id;
}

sub pass {
    my ( $self, $from, $to ) = @_;
    return 0 if !$self->is_with($from);

    # Otherwise the call would stop a process that is in the background.
    local $SIG{TTOU} = 'IGNORE';
    return defined tcsetpgrp( fileno $self->{device}, $to );
}

sub follow_stop {
    my ( $self, $group_id, $signal ) = @_;
    my $wants_it = $signal == SIGTTIN || $signal == SIGTTOU;
    return 1 if $wants_it && ( $self->pass( getpgrp, $group_id ) || $self->is_with($group_id) );

    # A plain STOP in the background is from someone who will send the CONT too.
    my $had_it = $self->pass( $group_id, getpgrp );
    return 0 if !$had_it && !$wants_it && $signal != SIGTSTP;

    # The terminal would have stopped our whole group, had the command been part of it.
    local $SIG{TSTP} = 'DEFAULT';
    kill $wants_it ? $signal : SIGTSTP, $had_it || $wants_it ? 0 : $$;
    $self->pass( getpgrp, $group_id ) if $had_it || $wants_it;
    return 1;
}

1;

__END__

=head1 NAME

MemQueue::Command::Terminal - The terminal, lent to a command in another process group

=head1 DESCRIPTION

Internal to L<memqueue>. Only one process group at a time, the foreground, may read a terminal and
gets the signals of its keys. So memqueue must do for its command what a shell does for a job.

=head2 new

The controlling terminal, or undef.

=head2 follow_stop

    my $should_continue = $terminal->follow_stop( $group_id, $signal );

Deals with a command that a signal has stopped. If it needs the terminal and we have it, it gets it.
Otherwise we stop too, so that the user's shell notices, and return when the shell continues us.

=head2 is_with

Whether this group is the foreground.

=head2 pass

    $terminal->pass( $from, $to );

Makes the second group the foreground, if the first is. Returns whether it did.

=cut
