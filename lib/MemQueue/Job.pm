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

    my $job = $mq->reserve( ttl => 30 );
    if ( eval { print 'resizing ', $job->body, "\n" } ) {
        $job->done;
    }
    else {
        $job->retry( after => 10, error => $@ );
    }

=head1 DESCRIPTION

L<MemQueue/reserve> leaves a message on the server and takes a lease on it. If the lease runs out,
the job goes to another worker, usually within 4 seconds. So every job runs at least once, unless
the server loses it. It runs twice if its worker dies or overruns after doing the work. Workers find
such jobs themselves, in C<reserve>. Senders need not know, and may be the 2009 module.

A job ends by L</done>, L</retry>, L</postpone> or L</fail>. These and L</extend> are false if the
job has ended already, or has passed to another worker. A worker that is late still has its job if
nobody has taken it. Dropping the object changes nothing: the lease runs out.

New jobs and those that come again take turns, so jobs that keep failing hold up no others.

On a long backlog of jobs that each take under 0.2 ms, L<MemQueue/work> claims 16 at a time. They
count as C<reserved>. If one of them turns out to be slow, the rest pass to other workers within 3
seconds.

=head2 Mixing recv and reserve

Each message goes either to a receiver or to a worker. There is one exception. If a worker dies or
is cut off in the instant of claiming a job, nobody knows which message it got. Every message that
was claimed around then and is still stored runs as a job. That repeats what a receiver had not
deleted yet, and a 2009 receiver deletes nothing.

=head1 METHODS

=head2 attempts

    my $count = $job->attempts;

1 the first time. It counts workers that died too, so a job that kills its workers ends in the
L<failed queue|MemQueue/failed_queue> after C<max_attempts>.

=head2 body

    my $message = $job->body;

=head2 done

    $job->done or print "another worker has it\n";
    $job->done( { width => 64 } );

Deletes the job. The argument goes to a sender that waits in L<MemQueue/call>, and is ignored
otherwise.

=head2 extend

    $job->extend(120);

Keeps the job for that long from now (default: its C<ttl>).

=head2 fail

    $job->fail('no such user');

Moves the job to the failed queue at once. L<MemQueue/failures> shows the reason.

=head2 id

    my $id = $job->id;

A number that is the same at every attempt, and that no other job of the queue has. A job that is
sent back from the failed queue gets a new one.

=head2 postpone

    $job->postpone(30);

Hands the job out again after that time (default 0), like L</retry>, but uses no attempt.

=head2 queue

    $job->queue->send('a follow-up');

The L<MemQueue> object that reserved the job.

=head2 retry

    $job->retry( after => 10, error => 'the disk is full' );

Hands the job out again once C<after> has passed (default 0). A waiting worker gets it within 1.5
seconds of that time. After the last attempt, the job goes to the failed queue instead, with
C<error> as its reason.

=cut
