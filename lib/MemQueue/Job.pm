package MemQueue::Job;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.00';

sub attempts {
    my ($self) = @_;
    return $self->{attempts};
}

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
    eval { print 'resizing ', $job->body, "\n" } ? $job->done : $job->retry( after => 10 );

=head1 DESCRIPTION

L<MemQueue/reserve> leaves a message on the server and takes a lease on it. If the lease runs out,
the job goes to another worker, usually within 4 seconds after its C<ttl>. So every job runs at
least once, unless the server loses it; it runs twice if its worker dies or overruns after doing the
work. The workers find such jobs themselves, in C<reserve>. Senders need not know, and may be the
2009 module.

L</done>, L</retry> and L</extend> are false if the job has passed to another worker or is finished.
A worker that is late, but whose job nobody has taken, still has it. Dropping the object changes
nothing: the lease runs out.

=head2 Mixing recv and reserve

Each message goes to one or the other, and nothing is lost. The first C<reserve> starts where the
receivers are. From then on, a message that has been received but not deleted looks like an
abandoned job after half a second, and is run as one. C<recv> deletes with its object's next
request, so that befalls the last messages of a receiver that pauses, and all messages of a 2009
receiver.

=head1 METHODS

=head2 attempts

    my $count = $job->attempts;

1 the first time. It counts workers that died too, so a job that kills its workers ends in the
L<failed queue|MemQueue/failed_queue> after C<max_attempts>.

=head2 body

    my $message = $job->body;

=head2 done

    $job->done or print "another worker has it\n";

Deletes the job.

=head2 extend

    $job->extend(120);

Keeps the job for that long from now (default: its C<ttl>).

=head2 retry

    $job->retry( after => 10 );

Hands the job out again, after at least that time (default 0) and usually within 4 seconds more.
Other jobs go on meanwhile. After the last attempt, it goes to the failed queue instead.

=cut
