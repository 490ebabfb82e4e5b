package MemQueue::Job;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.10';

sub body {
    my ($self) = @_;
    return $self->{body};
}

1;

__END__

=head1 NAME

MemQueue::Job - A message that is handed out again unless it is done

=head1 SYNOPSIS

    use MemQueue;

    my $mq = MemQueue->new('thumbnails');
    $mq->send('cat.png');

    while ( my $job = $mq->reserve( ttl => 30 ) ) {
        if ( eval { print 'resizing ', $job->body, "\n"; 1 } ) {
            $job->done;
        }
        else {
            $job->retry( after => 10, error => $@ );
        }
    }

=head1 DESCRIPTION

L<MemQueue/reserve> and L<MemQueue/work> leave a message on the server, and take a lease on it for
C<ttl> seconds. If the lease runs out, the job goes to another worker, usually within 4 seconds. So
every job runs at least once, unless the server loses it. It runs twice if its worker does the work
and then dies or loses the lease.

Workers find such jobs themselves, so there is no daemon. New jobs and those that come again take
turns, so jobs that keep failing hold up no others.

=head1 ABOUT THE JOB

=head2 body

    my $message = $job->body;

The message.

=head2 id

    my $id = $job->id;

A number that is the same at every attempt, and that no other job of the queue has. A job that is
sent back from the failed queue gets a new one.

=head2 attempts

    my $count = $job->attempts;

1 the first time. It counts workers that died too. So a job that kills its workers ends in the
L<failed queue|MemQueue/FAILURES> after C<max_attempts>.

=head2 queue

    $job->queue->send('a follow-up');

The L<MemQueue> object that reserved the job.

=head1 ENDING OR KEEPING IT

These methods are false if the job has ended already, or has passed to another worker. A worker that
is late still has its job if nobody has taken it. Dropping the object does nothing: the lease runs
out.

=head2 done

    $job->done( { width => 64 } ) or print "another worker has it\n";

Deletes the job. The argument is optional, and goes to a sender that waits in L<MemQueue/call>.

=head2 retry

    $job->retry( after => 10, error => 'the disk is full' );

Hands the job out again once C<after> has passed (default 0, and under 30 days). It is as punctual
as a L<delay|MemQueue/send>. After the last attempt, the job goes to the failed queue instead, with
C<error> as its reason.

=head2 postpone

    $job->postpone(30);

Like L</retry> after that time, but it uses no attempt.

=head2 fail

    $job->fail('no such user');

Moves the job to the failed queue at once, with that reason.

=head2 extend

    $job->extend(120);

Keeps the job for that long from now (default: its C<ttl>). There is no need for it in C<work>.

=head1 MIXING WORKERS AND RECEIVERS

Each message goes either to a receiver or to a worker, with two exceptions. In both, nobody knows
which messages workers had claimed, so all that are still stored there run as jobs. That repeats
what a receiver had not deleted yet, and a 2009 receiver deletes nothing.

=over

=item *

A worker dies or is cut off in the instant of claiming. This affects the messages taken around then.

=item *

The server loses its list of unfinished jobs. This affects those taken since the oldest job that it
last knew of. If that would repeat hundreds, only jobs that had been started are run.

=back

=cut
