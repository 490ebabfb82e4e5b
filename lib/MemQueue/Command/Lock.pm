package MemQueue::Command::Lock;

use 5.014;
use strict;
use warnings;

use List::Util qw(min);
use MemQueue::Command;
use POSIX       qw(WNOHANG);
use Time::HiRes qw(CLOCK_MONOTONIC clock_gettime sleep);

our $VERSION = '1.00';

my $LONGEST_RENEWAL = 1;      # also how soon a loss is noticed
my $TICK            = 0.05;
my $KILL_AFTER      = 5;

sub run {
    my ( $lock, $ttl, @command ) = @_;
    my @signals;
    my @caught = MemQueue::Command::signals_to_catch();
    local @SIG{@caught} = ( sub { push @signals, $_[0] } ) x @caught;
    local $SIG{CHLD} = sub { };                                         # ends a sleep
    my $child = _start( \@caught, @command );

    # Without a renewal, the command must be gone by the time that the lock may be.
    my $notice     = min( $ttl / 3, $KILL_AFTER );
    my $renewed_at = _now();
    while ( !_has_ended($child) ) {
        kill $_, $child->{target} for grep { !_reached_it_too( $child, $_ ) } splice @signals;
        my $now = _now();
        if ( $now - $renewed_at >= min( $ttl / 3, $LONGEST_RENEWAL ) ) {
            my $ours = eval { $lock->extend };
            $renewed_at = $now if $ours;
            _stop( $child, $KILL_AFTER, 'the lock was lost' ) if defined $ours && !$ours;
            if ( !$ours && _now() - $renewed_at >= $ttl - $notice ) {
                _stop( $child, $notice,
                    'the lock could not be renewed: ' . MemQueue::Command::cause($@) );
            }
        }
        sleep min( $ttl / 3, $TICK );
    }

    # If the server is out of reach now, the lock was still ours, and will run out.
    die "the lock was lost while the command ran\n" if !( eval { $lock->release } // 1 );
    return $child->{status} & 127 ? 128 + ( $child->{status} & 127 ) : $child->{status} >> 8;
}

sub _now {
    return clock_gettime(CLOCK_MONOTONIC);
}

# In a group of its own, a command's children can be stopped with it, but it loses the terminal.
sub _start {
    my ( $caught, @command ) = @_;
    my $has_terminal = open my $terminal, '<', '/dev/tty';    ## no critic (RequireBriefOpen)
    my $pid = fork // die "cannot fork: $!\n";
    setpgrp $pid, $pid if !$has_terminal;
    return { pid => $pid, target => -$pid } if $pid && !$has_terminal;
    return { pid => $pid, target => $pid, terminal => $terminal } if $pid;

    local @SIG{ @{$caught} } = ('DEFAULT') x @{$caught};
    {
        no warnings 'exec';    ## no critic (ProhibitNoWarnings)
        exec { $command[0] } @command;
    }
    my $status = $!{ENOENT} ? 127 : 126;
    warn "cannot run '$command[0]': $!\n";
    return POSIX::_exit($status);
}

# The terminal sends its signals to the whole foreground group.
sub _reached_it_too {
    my ( $child, $signal ) = @_;
    my $terminal = $child->{terminal};
    return $terminal && $signal =~ /INT|QUIT/x && POSIX::tcgetpgrp( fileno $terminal ) == getpgrp;
}

sub _has_ended {
    my ($child) = @_;
    $child->{status} = $? if !defined $child->{status} && waitpid( $child->{pid}, WNOHANG ) > 0;
    return defined $child->{status};
}

sub _stop {
    my ( $child, $notice, $reason ) = @_;
    my $deadline = _now() + $notice;
    kill 'TERM', $child->{target};
    sleep $TICK while !_has_ended($child) && _now() < $deadline;
    kill 'KILL', $child->{target} if $child->{target} < 0 || !_has_ended($child);
    sleep $TICK while !_has_ended($child);
    die "$reason; the command was stopped\n";
}

1;

__END__

=head1 NAME

MemQueue::Command::Lock - memqueue lock

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 run

    my $status = run( $held_lock, $ttl, @command );

=cut
