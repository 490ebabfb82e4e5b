package MemQueue::Worker;

use 5.014;
use strict;
use warnings;

use MemQueue::Report;
use MemQueue::Settings;

our $VERSION = '1.10';

# Seconds between tries at a server that is out of reach.
my $OUTAGE_PAUSE = 0.1;

# A job is still tried again within the hour after the cause of its failures has been mended.
my $LONGEST_DELAY = 3600;

# A job's outcome is offered to such a server for the job's ttl, but for at least as long as a
# restart may take. A worker that has been told to stop waits only for a hiccup to pass.
my $LEAST_PATIENCE    = 10;
my $STOPPING_PATIENCE = 2;

# A thread that a job starts is no worker.
sub CLONE_SKIP { return 1 }

sub run {
    my ( $invocant, @arguments ) = @_;
    local ( $@, $! );    ## no critic (RequireInitializationForLocalVars)
    my $queues = ref $invocant ? [$invocant] : shift @arguments;
    my $code   = shift @arguments;
    if ( ref $queues ne 'ARRAY' || !@{$queues} ) {
        MemQueue::Report::fail('work, called on the class, needs an array of one or more queues');
    }
    MemQueue::_spec($_) for @{$queues};    # dies of anything but a queue
    MemQueue::Report::fail('work needs a code reference') if !MemQueue::Settings::is_code($code);
    MemQueue::Report::fail('options must be name => value pairs') if @arguments % 2;
    my %given = @arguments;
    my %self  = (
        %{ _options( map { defined $given{$_} ? ( $_ => $given{$_} ) : () } sort keys %given ) },
        queues => [ @{$queues} ],
        code   => $code,
        pid    => $$,
    );
    return _with_runner( $self{timeout}, sub { _loop( bless {%self}, __PACKAGE__ ) } );
}

sub _loop {
    my ($self) = @_;
    my $runs = 0;
    while ( $runs < $self->{max_jobs} ) {
        my $job = $self->{job} = _next_job( $self, $self->{max_jobs} - $runs ) // last;
        my ( $result, $reason ) = _call( $self->{code}, $job );
        $self->{job} = undef;
        $runs++;
        if ( defined $reason ) {
            _fail_attempt( $self, $job, $reason );
        }
        elsif ( ( my $state = _done( $job, $result ) ) ne 'done' ) {
            _follow_up( $self, $job, $result, $state );
        }
    }
    _wind_up($self);
    return $runs;
}

# This matters when `exit`, or a handler that dies, has cut the loop short.
sub DESTROY {
    my ($self) = @_;
    return if $self->{pid} != $$;
    local ( $@, $! );    ## no critic (RequireInitializationForLocalVars)
    $self->{is_leaving} = 1;
    if ( $self->{job} && _state( $self->{job} ) eq 'open' ) {
        _fail_attempt( $self, $self->{job}, 'the worker exited during the job' );
    }
    return _wind_up($self);
}

# Sends the last job's deletes, which wait for a next claim, and gives up what was claimed ahead.
sub _wind_up {
    my ($self) = @_;
    while ( my $queue = shift @{ $self->{queues} } ) {
        next if _insist( $self, $queue, sub { _rest($queue) } ) eq 'done';
        _warn( $queue,
            'its last job may run again, though it is done: ' . MemQueue::error($queue) );
    }
    return;
}

# Undef when it is time to stop. In an outage it makes single tries, to notice when that ends.
sub _next_job {
    my ( $self, $runs_left ) = @_;
    my $deadline = _now() + $self->{max_idle};
    while (1) {
        my $until = $self->{in_outage} ? 0 : $deadline;
        my ( $job, $culprit ) = _reserve( $self->{queues}, $self->{ttl}, $runs_left, $until );
        $culprit ? _note_outage( $self, $culprit ) : ( $self->{in_outage} = 0 );
        return $job           if $job || _is_stopping() || _now() >= $deadline;
        _sleep($OUTAGE_PAUSE) if $culprit;
    }
    return;
}

# For a job whose sub has returned, and that is not done yet. The sub may have ended it otherwise.
sub _follow_up {
    my ( $self, $job, $result, $state ) = @_;
    if ( $state eq 'unreachable' ) {
        $state = _insist( $self, $job->queue, sub { _done( $job, $result ) } );
    }
    if ( $state eq 'failed' && _is_last_attempt($job) ) {
        return _warn_of_job( $job, 'its last attempt failed, so it is given up' );
    }
    return if $state eq 'done' || $state eq 'waiting' || $state eq 'failed';
    return _warn_of_job( $job, 'it succeeded, but ' . _what_next( $job, $state ) );
}

sub _fail_attempt {
    my ( $self, $job, $reason ) = @_;
    if ( _state($job) ne 'open' ) {
        return _warn_of_job( $job, "the sub died after it had let go of the job: $reason" );
    }
    my $delay = $self->{retry_delay} && $self->{retry_delay} * 2**( $job->attempts - 1 );
    $delay = $LONGEST_DELAY if $delay > $LONGEST_DELAY;
    my $state = _insist( $self, $job->queue, sub { _retry( $job, $delay, $reason ) } );
    my $sequel =
          $state eq 'waiting' ? "it will be retried in $delay s"
        : $state eq 'failed'  ? 'it is given up, and is now in the failed queue'
        :                       _what_next( $job, $state );
    return _warn_of_job( $job, 'attempt ' . $job->attempts . " failed: $reason; $sequel" );
}

sub _what_next {
    my ( $job, $state ) = @_;
    return 'its lease was lost, and it may run twice' if $state eq 'lost';
    return 'it comes back when its lease ends, as the outcome was not stored: '
        . MemQueue::error( $job->queue );
}

# Repeats a report while the server is out of reach, and returns the last answer. A full server is
# not waited for, since it takes other jobs to make room.
sub _insist {
    my ( $self, $queue, $report ) = @_;
    my $started  = _now();
    my $patience = $self->{ttl} > $LEAST_PATIENCE ? $self->{ttl} : $LEAST_PATIENCE;
    my $state    = $report->();
    while ( $state eq 'unreachable' ) {
        $patience = $STOPPING_PATIENCE if $self->{is_leaving} || _is_stopping();
        last                           if _now() - $started >= $patience;
        _note_outage( $self, $queue );
        _sleep($OUTAGE_PAUSE);
        $state = $report->();
    }
    return $state;
}

sub _note_outage {
    my ( $self, $queue ) = @_;
    _warn( $queue, MemQueue::error($queue) . '; trying again' ) if !$self->{in_outage}++;
    return;
}

# The reason for a failure, from what the sub has died with. xs/runner.c calls this.
sub _describe {    ## no critic (ProhibitUnusedPrivateSubroutines)
    my ($exception) = @_;
    my $text = ( eval { "$exception" } // q{} ) =~ s/\s+\z//arx;
    return length $text
        ? $text
        : 'an exception without a text' . ( ref $exception && ', of class ' . ref $exception );
}

sub _warn_of_job {
    my ( $job, $text ) = @_;
    return _warn( $job->queue, 'job ' . $job->id . ": $text" );
}

sub _warn {
    my ( $queue, $text ) = @_;
    utf8::encode($text) if $text =~ /[^\0-\xff]/x;
    return MemQueue::Report::caution( MemQueue::_label($queue) . ": $text" );
}

1;

__END__

=head1 NAME

MemQueue::Worker - How MemQueue's work method runs jobs

=head1 SYNOPSIS

    use MemQueue;

    my ( $urgent, $bulk ) = map { MemQueue->new($_) } qw(urgent bulk);
    $bulk->send('cat.png');

    my $resize = sub { my ($job) = @_; print 'resizing ', $job->body, "\n" };
    my $runs   = MemQueue->work( [ $urgent, $bulk ], $resize, timeout => 300, max_idle => 0.5 );

=head1 DESCRIPTION

L<MemQueue/work> calls your sub with one L<MemQueue::Job> after another. Given several queues, it
always takes from the first that has a job. It rides out an outage with one warning. It returns how
many times it has called the sub.

L<MemQueue::Guide/A WEB APP WITH WORKERS> shows it in use.

=head1 OPTIONS

=over

=item ttl

For how long a job outlives a worker that is killed, stopped or cut off (default 60). A job may take
any time, because a background thread renews its lease. That thread runs no Perl, and works on a
Perl without threads.

=item timeout

The longest that one attempt may take. Without it, a job that hangs is kept for ever. Past it, the
sub dies at Perl's next safe point, and the attempt fails even if the sub catches that. The lease is
no longer renewed, so a job that is stuck in C code goes to another worker. An C<alarm> that the job
has set is cancelled.

The job's child processes are not stopped, and a pipe to one may stay open. If the job was stuck
writing to that pipe, later jobs hang when they start a process. For jobs that drive other programs,
C<memqueue work> with B<--timeout> is safer, as it stops them all.

=item retry_delay

The pause before the second attempt (default 1). It doubles for each further one, up to an hour. The
number of attempts is the queue's C<max_attempts>.

=item max_jobs

Returns after so many calls of the sub.

=item max_idle

Returns after that long without a job. With 0, it runs the waiting jobs and returns.

=back

=head1 HOW A JOB ENDS

When the sub returns, the job is done. The sub is called in scalar context, and its result goes to
whoever waits in L<MemQueue/call>. If that result cannot be encoded, the job is still done and the
C<call> dies.

When the sub dies, the attempt fails. It also fails when the sub calls C<exit>, or is left by
C<last>, C<next> or C<goto>. C<work> warns with the queue, the job's id and the reason. After the
last attempt the job goes to the failed queue with that reason.

The sub may also end the job itself, with C<done>, C<retry>, C<postpone> or C<fail>.

=head1 SIGNALS

TERM or INT makes C<work> return after the present job. The job does not notice the signal. If the
program has a handler for it, that runs just before C<work> returns.

A second TERM or INT stops the job. Without a handler it ends the process, and the job comes back
after its C<ttl>. With a handler, that runs and the attempt fails. Two signals within 30 ms count as
one, since tools like timeout(1) signal a process and then its group.

A signal that the program ignores or blocks when C<work> begins stays so, and does not end it.
C<alarm> and all other signals are the program's own. The exceptions:

=over

=item *

A handler that the sub sets for TERM or INT does not run during the job.

=item *

A C<work> inside the job ends on the first signal too.

=item *

To interrupt a job, C<work> sends URG to its own thread. A handler for URG sees that.

=item *

C<work> in a thread other than the main one leaves TERM and INT alone, and does not end on them.

=back

=head1 CHILD PROCESSES

The sub may use C<fork>, C<system>, C<exec>, backticks and piped C<open>. Those children get signals
in the usual way. A child that C code starts with C<posix_spawn>, C<system> or C<popen> inherits
TERM and INT as blocked. So does one that restores a signal mask from before its C<fork>, until it
calls C<exec>.

A forked child never becomes a worker, and its end says nothing about the job. If it returns from
the sub, it exits with status 0. If it dies, it prints the error and exits as C<die> would.

=head1 VERY SHORT JOBS

On a long backlog of jobs that each take under 0.2 ms, C<work> claims 16 at a time. They all count
as C<reserved>. If one turns out to be slow, or C<work> ends, the rest pass to other workers within
a few seconds. That costs them no attempt.

=for Pod::Coverage run

=cut
