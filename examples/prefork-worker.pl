#!/usr/bin/perl
use 5.014;
use strict;
use warnings;

use File::Spec;
use Getopt::Long qw(GetOptions :config no_auto_abbrev);
use MemQueue;
use POSIX       qw(SIG_BLOCK SIG_UNBLOCK SIGHUP SIGINT SIGTERM WNOHANG sigprocmask);
use Pod::Usage  qw(pod2usage);
use Time::HiRes qw(CLOCK_MONOTONIC clock_gettime sleep);

my $TICK          = 0.1;
my $RESTART_PAUSE = 1;     # after a worker has failed, so that broken code is not started in a spin
my $MAX_IDLE      = 60;    # an idle worker is replaced, and so does not outlive a killed supervisor

my %option = ( workers => 4, grace => 60, 'max-jobs' => 10_000, timeout => 3600 );
GetOptions( \%option, qw(workers=i grace=f max-jobs=i timeout=f) ) or pod2usage(2);
pod2usage(2) if @ARGV < 2 || grep { $_ <= 0 } values %option;
my ( $file, @names ) = @ARGV;
-r $file or die "cannot read $file: $!\n";

my %kill_at;                                                # by each worker's pid: undef until it has been told to stop
my ( $supervisor, $stopping, $reloading, $start_at ) = ( $$, 0, 0, 0 );
local @SIG{qw(INT TERM)} = ( sub { $stopping = 1 } ) x 2;
local $SIG{HUP}          = sub { $reloading = 1 };
local $SIG{CHLD}         = sub { };                         # ends the sleep below

while ( !$stopping || %kill_at ) {
    if ( $stopping || $reloading ) {
        $reloading = 0;
        stop_workers();
    }
    my $missing = $option{workers} - grep { !defined } values %kill_at;
    if ( $missing > 0 && !$stopping && now() >= $start_at ) {
        start_worker() for 1 .. $missing;
    }
    sleep $TICK;
    collect_workers();
}

sub now {
    return clock_gettime(CLOCK_MONOTONIC);
}

# Each gets one TERM only, as a second would stop its job.
sub stop_workers {
    for my $pid ( grep { !defined $kill_at{$_} } keys %kill_at ) {
        kill 'TERM', $pid;
        $kill_at{$pid} = now() + $option{grace};
    }
    return;
}

sub collect_workers {
    while ( ( my $pid = waitpid -1, WNOHANG ) > 0 ) {
        delete $kill_at{$pid};
        next if $? == 0 || $? == SIGTERM;
        warn "worker $pid ",
            $? & 127 ? 'got signal ' . ( $? & 127 ) : 'exited with ' . ( $? >> 8 ), "\n";
        $start_at = now() + $RESTART_PAUSE;
    }
    kill 'KILL', map { -$_ } grep { defined $kill_at{$_} && now() >= $kill_at{$_} } keys %kill_at;
    return;
}

# Signals wait until the child is rid of our handlers. In a process group of its own, it does not
# get a terminal's Ctrl-C on top of our TERM.
sub start_worker {
    my $signals = POSIX::SigSet->new( SIGHUP, SIGINT, SIGTERM );
    sigprocmask( SIG_BLOCK, $signals );
    my $pid = fork;
    if ( defined $pid && $pid == 0 ) {
        local @SIG{qw(CHLD HUP INT TERM)} = ('DEFAULT') x 4;
        setpgrp;
        sigprocmask( SIG_UNBLOCK, $signals );
        run_worker();
        exit 0;
    }
    if ( defined $pid ) {
        $kill_at{$pid} = undef;
    }
    else {
        warn "cannot fork: $!\n";
        $start_at = now() + $RESTART_PAUSE;
    }
    sigprocmask( SIG_UNBLOCK, $signals );
    return;
}

sub run_worker {
    srand;
    STDOUT->autoflush(1);
    my $perform = do( File::Spec->rel2abs($file) );
    ref $perform eq 'CODE' or die "$file does not return a sub\n$@\n";
    my $perform_or_leave = sub {
        kill 'TERM', $$ if getppid != $supervisor;
        return $perform->(@_);
    };
    return MemQueue->work(
        [ map { MemQueue->new($_) } @names ], $perform_or_leave,
        max_idle => $MAX_IDLE,
        max_jobs => $option{'max-jobs'},
        timeout  => $option{timeout},
    );
}

__END__

=head1 NAME

prefork-worker.pl - Keeps a pool of MemQueue workers running

=head1 SYNOPSIS

    prefork-worker.pl [--workers 4] [--max-jobs 10000] [--timeout 3600] [--grace 60] FILE QUEUE...

=head1 DESCRIPTION

FILE is Perl code that returns the sub for L<MemQueue/work>:

    use MyApp::Mail;
    sub { my ($job) = @_; MyApp::Mail::deliver( $job->body ) };

The queues are in order of priority, on the servers in C<MEMQUEUE_SERVERS>. Each worker loads FILE
for itself, and is replaced when it dies or has run C<--max-jobs> jobs.

HUP starts new workers, with the code as it is now, and lets the old ones finish their jobs. TERM or
INT lets all finish, and ends the program. A worker that takes more than C<--grace> seconds for that
is killed with its children, and its job runs again later.

Under systemd, C<KillMode=mixed> keeps the workers from getting TERM twice:

    [Service]
    Environment=MEMQUEUE_SERVERS=127.0.0.1:11211
    ExecStart=/srv/app/prefork-worker.pl /srv/app/jobs.pl urgent bulk
    ExecReload=/bin/kill -HUP $MAINPID
    KillMode=mixed
    Restart=on-failure

=cut
