package MemQueue::Command::Child;

use 5.014;
use strict;
use warnings;

use List::Util                qw(max min);
use MemQueue::Command::Common qw(adopt_orphans now);
use MemQueue::Command::Guard;
use MemQueue::Command::Terminal;
use POSIX       qw(ENOENT EPERM SIGINT SIGQUIT SIG_SETMASK WIFSTOPPED WNOHANG WSTOPSIG WUNTRACED);
use Time::HiRes qw(sleep);

our $VERSION = '1.10';

my $KILL_AFTER = 5;       # time for a command to clean up after TERM
my $TICK       = 0.05;    # between looks at processes whose end sends us no CHLD

sub new {
    my ( $class, $command, $ttl ) = @_;

    # A process that has ended stays in its group until it is reaped, and in many containers nothing
    # else would reap the command's orphans.
    adopt_orphans();

    # A lease is renewed after a third of its time, so another third is safe to give away.
    my $self = bless { command => $command, notice => min( $ttl / 3, $KILL_AFTER ) }, $class;
    $self->{guard}    = MemQueue::Command::Guard->new( $self->{notice} );
    $self->{terminal} = MemQueue::Command::Terminal->new;
    return $self;
}

sub notice {
    my ($self) = @_;
    return $self->{notice};
}

sub run {
    my ( $self, %how ) = @_;
    my $run = $self->{run} = { %how, signals => [], got => {} };
    my @relayed =
        ( @{ $how{relay} // [] }, $self->{terminal} ? grep { !$SIG{$_} } qw(TSTP WINCH) : () );
    local @SIG{@relayed} = ( sub { push @{ $run->{signals} }, $_[0] } ) x @relayed;
    local $SIG{CHLD} = sub { $run->{has_news} = 1 };

    $self->_start(@relayed);
    my $error;
    while ( !$self->_has_ended ) {
        $self->_signal($_) for splice @{ $run->{signals} };
        $self->_signal('KILL') if $run->{kill_at} && now() >= $run->{kill_at};
        my $pause = $TICK;
        if ( !defined $error && !eval { $pause = min( $pause, $how{meanwhile}->() ); 1 } ) {
            $error = $@;
            $self->stop;
        }
        sleep max( 0, $pause ) if !$run->{has_news} && !@{ $run->{signals} };
    }
    $self->{guard}->watch(0);
    die $error if defined $error;    ## no critic (RequireCarping)
    return $run->{status};
}

sub allow_until {
    my ( $self, $deadline ) = @_;
    $self->{guard}->watch( $self->{run}{pid}, $deadline );
    return;
}

sub stop {
    my ( $self, $notice ) = @_;
    my $run = $self->{run};
    $run->{kill_at} = min( $run->{kill_at} // (), now() + ( $notice // $KILL_AFTER ) );
    $self->_signal('TERM') if !$run->{got}{TERM};
    return;
}

sub was_sent {
    my ( $self, $signal ) = @_;
    return $self->{run}{got}{$signal};
}

sub could_not_start {
    my ($self) = @_;
    my $excuse = $self->{run}{excuse};
    vec( my $readable = q{}, fileno $excuse, 1 ) = 1;
    return select( $readable, undef, undef, 0 ) > 0 && sysread $excuse, my $byte, 1;
}

sub _signal {
    my ( $self, $signal ) = @_;
    my $run = $self->{run};
    $run->{got}{$signal} = 1;
    kill $signal, -$run->{pid};
    kill 'CONT',  -$run->{pid} if $signal eq 'TERM';    # or a stopped process could not act on it
    return;
}

# Signals are blocked across the fork, or the child could catch one with our handlers and lose it.
sub _start {
    my ( $self, @caught ) = @_;
    my ( $all,  $usual )  = map { POSIX::SigSet->new } 1 .. 2;
    $all->fillset;
    $self->{guard}->watch(0);                           # replaces a guard that has been killed

    # The pipe closes at exec, so only a child that never got that far can write to it.
    pipe $self->{run}{excuse}, my $excuse or die "cannot make a pipe: $!\n";
    POSIX::sigprocmask( SIG_SETMASK, $all, $usual );
    my $pid = fork;
    if ( defined $pid && !$pid ) {
        my $status = eval { $self->_become_command(@caught) } // 126;
        syswrite $excuse, q{!};
        POSIX::_exit($status);
    }
    POSIX::sigprocmask( SIG_SETMASK, $usual );
    die "cannot fork: $!\n" if !$pid;

    # The child does this too, since either may run first.
    setpgrp $pid, $pid;
    $self->{run}{pid} = $pid;
    return;
}

# Runs in the child. If the command cannot be run, it returns the status that a shell would give.
sub _become_command {
    my ( $self, @caught ) = @_;
    my ( $run, $command, $terminal ) = @{$self}{qw(run command terminal)};
    setpgrp 0, 0;
    $self->{guard}->watch( $$, $run->{deadline} );
    POSIX::dup2( fileno $run->{input}, 0 ) if $run->{input};

    # In a pipeline others may need the terminal, so there the command gets it only when it asks.
    if ( $terminal && POSIX::isatty(0) && POSIX::isatty(1) ) {
        $terminal->pass( getpgrp(getppid), $$ );
    }
    local @SIG{@caught} = ('DEFAULT') x @caught;
    POSIX::sigprocmask( SIG_SETMASK, POSIX::SigSet->new );
    {
        no warnings 'exec';    ## no critic (ProhibitNoWarnings)
        exec { $command->[0] } @{$command};
    }
    my $status = $! == ENOENT ? 127 : 126;
    warn "cannot run '$command->[0]': $!\n";
    return $status;
}

sub _has_ended {
    my ($self) = @_;
    my $run = $self->{run};
    $self->_collect_news;
    return 0 if !defined $run->{status};
    return 1 if !kill( 0, -$run->{pid} ) && $! != EPERM;

    # What a command leaves behind when it is cut short is not meant to go on.
    # HUP often means "reload", so it counts only if the command has failed.
    my @orders_to_stop = ( qw(INT PIPE QUIT TERM), $run->{status} ? 'HUP' : () );
    my $was_cut_short  = $run->{status} & 127 || grep { $run->{got}{$_} } @orders_to_stop;
    $self->stop if $was_cut_short;
    return !$was_cut_short && !$run->{whole_group};
}

# Reaps the command and its orphans, and deals with a command that has been stopped.
sub _collect_news {
    my ($self) = @_;
    my ( $run, $terminal ) = @{$self}{qw(run terminal)};
    $run->{has_news} = 0;
    while ( ( my $pid = waitpid -1, WNOHANG | ( $terminal ? WUNTRACED : 0 ) ) > 0 ) {
        my $status = ${^CHILD_ERROR_NATIVE};
        next if $pid != $run->{pid};
        if ( !WIFSTOPPED($status) ) {
            $run->{status} = $?;
            $self->_take_terminal_back if $terminal;
        }
        elsif ( $terminal->follow_stop( $pid, WSTOPSIG($status) ) ) {
            $self->_signal('CONT');
        }
    }
    return;
}

# A ^C or ^\ that reached only the command was meant for whoever started us too.
sub _take_terminal_back {
    my ($self) = @_;
    my $run = $self->{run};
    $self->{terminal}->pass( $run->{pid}, getpgrp ) or return;
    my $signal = { SIGINT, 'INT', SIGQUIT, 'QUIT' }->{ $run->{status} & 127 } // return;
    kill $signal, 0 if !$run->{got}{$signal}++;
    return;
}

1;

__END__

=head1 NAME

MemQueue::Command::Child - The command that memqueue lock or memqueue work runs

=head1 DESCRIPTION

Internal to L<memqueue>. The command runs in a process group of its own, so that all that it starts
can be signalled and waited for, and under a L<guard|MemQueue::Command::Guard>, so that it cannot
outlive memqueue. Times are those of L<MemQueue::Command::Common/now>.

=head2 new

    my $child = MemQueue::Command::Child->new( \@command, $ttl );

C<$ttl> is that of the lease under which the command will run.

=head2 run

    my $wait_status = $child->run( meanwhile => sub { ...; $seconds }, %how );

Runs the command once. C<meanwhile> is called often, and says how soon at the latest it must be
called again. If it dies, the command is stopped, and then C<run> dies with the same error. The
options:

=over

=item deadline

As for L</allow_until>.

=item input

A handle to be the command's standard input.

=item relay

An array of the signals to catch and pass on.

=item whole_group

Wait also for processes that the command leaves running when it ends by itself.

=back

=head2 allow_until

Sets the time at which the guard kills the command, or with undef lifts it.

=head2 could_not_start

After L</run>: whether its status is not the command's own, as that could not be started.

=head2 was_sent

    my $was_interrupted = $child->was_sent('INT');

Whether the command has had that signal from us, or from the terminal.

=head2 notice

The seconds between TERM and KILL that fit into what is left of a lease.

=head2 stop

Sends TERM now, and has C<run> send KILL after so many seconds (default 5).

=cut
