package MemQueue::Command::Lock;

use 5.014;
use strict;
use warnings;

use List::Util qw(min);
use MemQueue::Command;
use POSIX       qw(WNOHANG);
use Time::HiRes qw(CLOCK_MONOTONIC clock_gettime sleep);

our $VERSION = '1.00';

my @PASSED_ON       = qw(HUP INT QUIT TERM USR1 USR2);
my $LONGEST_RENEWAL = 1;                                 # also how soon a loss is noticed
my $TICK            = 0.05;
my $KILL_AFTER      = 5;

sub run {
    my ( $lock, $ttl, @command ) = @_;
    my @signals;
    my @caught = grep { ( $SIG{$_} // q{} ) ne 'IGNORE' } @PASSED_ON;
    local @SIG{@caught} = ( sub { push @signals, $_[0] } ) x @caught;
    local $SIG{CHLD} = sub { };                                         # ends a sleep
    my $child = _start( \@caught, @command );

    my ( $renewed_at, $loss ) = _now();
    while ( !_has_ended($child) ) {
        kill shift @signals, $child->{target} while @signals;
        if ( _now() - $renewed_at >= min( $ttl / 3, $LONGEST_RENEWAL ) ) {
            my $now  = _now();
            my $ours = eval { $lock->extend };
            $renewed_at = $now                if $ours;
            $loss       = 'the lock was lost' if defined $ours && !$ours;
            $loss       = 'the lock could not be renewed: ' . MemQueue::Command::cause($@)
                if !defined $ours && _now() - $renewed_at >= $ttl;
        }
        if ($loss) {
            _stop($child);
            die "$loss; the command was stopped\n";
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
    return { pid => $pid, target => $has_terminal ? $pid : -$pid } if $pid;

    local @SIG{ @{$caught} } = ('DEFAULT') x @{$caught};
    {
        no warnings 'exec';    ## no critic (ProhibitNoWarnings)
        exec { $command[0] } @command;
    }
    my $status = $!{ENOENT} ? 127 : 126;
    warn "cannot run '$command[0]': $!\n";
    return POSIX::_exit($status);
}

sub _has_ended {
    my ($child) = @_;
    $child->{status} = $? if !defined $child->{status} && waitpid( $child->{pid}, WNOHANG ) > 0;
    return defined $child->{status};
}

sub _stop {
    my ($child) = @_;
    my $deadline = _now() + $KILL_AFTER;
    kill 'TERM', $child->{target};
    sleep $TICK while !_has_ended($child) && _now() < $deadline;
    kill 'KILL', $child->{target} if $child->{target} < 0 || !_has_ended($child);
    sleep $TICK while !_has_ended($child);
    return;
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
