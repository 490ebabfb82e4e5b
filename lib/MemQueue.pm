package MemQueue;

use 5.014;
use strict;
use warnings;
use warnings::register;

use MemQueue::Cell;
use MemQueue::Codec;
use MemQueue::Job;
use MemQueue::Lock;
use MemQueue::Report;
use MemQueue::Settings;
use MemQueue::Worker;
use XSLoader;

our $VERSION = '1.10';

XSLoader::load( __PACKAGE__, $VERSION );

sub PREFIX { return 'MEMQUEUE_' }

sub new {
    my ( $class, $name, @arguments ) = @_;
    MemQueue::Report::fail('queue name required') if !defined $name;
    my $settings = MemQueue::Settings::parse(@arguments);
    return _open(
        ref $class || $class,
        PREFIX() . $name,
        $settings, map { $_ => $settings->{$_} } qw(max_messages packed)
    );
}

sub _open {
    my ( $class, $name, $settings, %options ) = @_;
    my $self = bless { name => $name, head => "${name}_head", tail => "${name}_tail" }, $class;
    _attach( $self,
        { settings => $settings, max_attempts => $settings->{max_attempts}, %options } );
    return $self;
}

sub cell {
    my ( $self, $key ) = @_;
    return MemQueue::Cell->_open( _spec($self)->{settings}, $key );
}

sub failed_queue {
    my ($self) = @_;
    return _open( __PACKAGE__, _failed_name($self), _spec($self)->{settings} );
}

sub retry_failed {
    my ( $self, $max ) = @_;
    return move_to( failed_queue($self), $self, $max );
}

sub lock {
    my ( $self, $name, @options ) = @_;
    return MemQueue::Lock->_take( { settings => _spec($self)->{settings}, name => $name },
        @options );
}

sub unsent {
    my ($self) = @_;
    return @{ _unsent($self) // [] };
}

sub work {
    my ( $invocant, @arguments ) = @_;
    return MemQueue::Worker::run( $invocant, @arguments );
}

1;

__END__

=head1 NAME

MemQueue - Message queue, job queue and locks on memcached

=head1 SYNOPSIS

    use MemQueue;

    my $mq = MemQueue->new( 'mail', '127.0.0.1:11211' );

    # Messages: each goes to one receiver
    $mq->send('disk full');
    while ( defined( my $message = $mq->recv_wait(0.5) ) ) {
        print "$message\n";
    }

    # Jobs: each comes again until a worker has finished it
    $mq->send('now');
    $mq->send( 'in an hour', delay => 3600 );
    $mq->work( sub { my ($job) = @_; print $job->body, "\n" }, max_idle => 0.5 );

    # Locks: each is held to the end of its scope
    my $lock = $mq->lock( 'reindex', wait => 5, renew => 1 ) or die "busy\n";

=head1 DESCRIPTION

MemQueue is a first-in, first-out queue that any number of processes share through memcached. It
replaces the pure-Perl MemQueue of 2009. It has that module's calls and keys, so old and new
processes can share a live queue.

This page is the reference. L<MemQueue::Guide> has recipes, and L<memqueue> is the command.

There are two ways to take a message. If you L<receive|/RECEIVING> it, it is gone once you have it.
If you take it as a L<job|/JOBS>, it stays on the server until you are done. That is slower, but it
survives the death of your process.

Times are in seconds and may be fractional. Objects go on working in a forked child or a new thread.

=head1 OPENING A QUEUE

=head2 new

    my $mq = MemQueue->new('mail');
    $mq = MemQueue->new( 'mail', '127.0.0.1:11211', { namespace => 'shop:' } );
    $mq = MemQueue->new( 'mail', [ [ '127.0.0.1:11211', 2 ] ], select_timeout => 0.5 );

Creates the queue if it is not there. Dies if the name, an address or an option is bad, but not
because a server is down. It is cheap enough for every web request, since the objects of a thread
share their connections.

The name has up to 236 bytes, less the namespace, and no space or control character. Characters
count as their UTF-8.

A server is C<host:port>, C<host>, C<[ipv6]:port> or C</path/to/socket>. Give several as a list or
in one array, which may hold C<[server, weight]> pairs. The default is the comma-separated
C<MEMQUEUE_SERVERS>, else C<127.0.0.1:11211>. All users of a queue need the same servers, order and
weights; see L<MemQueue::Guide/Changing the list of servers>.

Options go in a final hash, or in pairs after the servers. An unknown name dies in the hash, and
warns in the pairs.

=head2 Options for the connection

=over

=item namespace

A prefix for every key, of up to 200 bytes.

=item username, password

The login for a server that runs with C<-Y> or C<-S> (SASL). The defaults are C<MEMQUEUE_USERNAME>
and C<MEMQUEUE_PASSWORD>. An empty C<username>, given without a C<password>, turns those off.

=item connect_timeout, select_timeout

How long to wait for a connection (default 0.25), and for each part of a reply (default 1). Looking
up a host name has no timeout.

=item readonly

Writes nothing. Sending dies, and so does receiving from a queue that is not empty.

=item servers

Replaces the list of servers.

=back

=head2 Options for messages

=over

=item serializer

How a message becomes bytes. By default a string is stored as it is, and a reference by L<Storable>.
Storable can create any object, so you must trust whoever can write to the server.

With C<'json'>, every message is JSON text, which other languages can share. Storable is then never
run, and sending dies if JSON cannot hold the message. With C<[ \&encode, \&decode ]>, every message
goes through your two subs. Either also applies to the results of L</call> and to cells. All users
of a queue need the same serializer.

=item utf8

True by default: a character string comes back as the same characters. If false, it comes back as
its UTF-8 bytes.

=item compress_threshold

Gzips messages of at least this many bytes, if that saves over a fifth. It is off by default, and
has no effect with the C<'json'> serializer. A message of more than 64 MB is never compressed or
inflated.

=item packed

Lets L</send_many> store many small messages in one item, which is faster and takes less memory.
Only senders need the option. It is off by default because receivers from before release 1.10 cannot
read such items, and lose their messages.

Use it for batches of 16 or more that L</recv_many> takes whole. Taking packed messages one by one,
also as jobs, can cost two or three times the round trips.

=item max_messages

Refuses to send while L</length> is this high. A send with a C<delay> counts the delayed messages
too. Senders that race can each pass the limit by one call.

=back

=head2 Options for jobs and locks

=over

=item max_attempts

How often this object hands out a job before moving it to the failed queue (default 5).

=item ttl, limit, renew

The defaults for this object's locks; see L<MemQueue::Lock/new>. They do not apply to jobs.

=back

=head1 SENDING

=head2 send

    $mq->send('any string');
    $mq->send( { or => ['a reference'] } );
    $mq->send( 'in ten minutes', delay => 600 );

Returns 1 once the server holds the message. For undef it sends nothing and returns nothing.

A message is refused if it is too large for the server (1 MB by default), or if the server or the
queue is full. C<send> then returns false and sets L</error>. In void context it dies instead.

With C<delay>, the message joins the back of the queue after that time, which may be up to 366 days.
There is no daemon: the queue's own clients bring it in. It is not early, and while a receiver or
worker waits it is usually under 1.5 seconds late.

That needs the hosts' clocks to agree. A clock that is up to 3 seconds off shifts the time by as
much, either way. A host that is further off goes by the server's clock, and can be 5 seconds late.

=head2 send_many

    my $count = $mq->send_many( 1 .. 1000 );

Sends the messages in order, in few round trips, and returns their number. Every argument is a
message, so there is no C<delay>. If one is undef or cannot be encoded, it dies and sends none. If
one is not stored, it dies and leaves the rest in L</unsent>.

=head2 unsent

    my @left = eval { $mq->send_many( 1 .. 1000 ); 1 } ? () : $mq->unsent;

The messages that the last L</send_many> is not known to have stored. After a refusal, sending just
these doubles nothing. It can change the order, as a server that is filling up may refuse one
message and take a later one.

=head1 RECEIVING

A received message is tainted. One that cannot be decoded goes to the L<failed queue|/FAILURES>,
with a warning.

=head2 recv_wait

    my $message = $mq->recv_wait(0.5);

The next message, or undef after that time. 0 tries once, and no argument waits for ever. Test the
result with C<defined>, as C<0> and the empty string are messages too.

Waiting is polling: rapid just after a message, and about 80 times a second when idle. A call can
take up to a second longer than you asked, to get past a dead sender or to recover from a lost
reply.

=head2 recv_many

    my @messages = $mq->recv_many( 100, wait => 0.5 );

Up to so many messages, in order, or the empty list. C<wait> (default 0) is how long to wait for the
first. In scalar context it takes only one.

=head2 recv

    my $message = $mq->recv;

The next message, or the string C<"empty">; never undef. This is the call of the 2009 module. It
cannot tell an empty queue from the message C<"empty">, so prefer C<recv_wait(0)> in new code.

=head1 JOBS

Any message can be taken as a L<MemQueue::Job>. Its sender need not know.

=head2 work

    my $runs = $mq->work( sub { my ($job) = @_; print $job->body, "\n" }, max_idle => 0.5 );
    MemQueue->work( [ map { MemQueue->new($_) } qw(urgent bulk) ], sub { }, max_idle => 0.5 );

Calls the sub for one job after another, until TERM or INT. A job is done when the sub returns, and
is retried when the sub dies. Given several queues, it always takes from the first that has a job.
L<MemQueue::Worker> has the rest, with the options C<ttl>, C<timeout>, C<retry_delay>, C<max_jobs>
and C<max_idle>.

=head2 call

    my $sum = MemQueue->new('sums')->call( [ 1, 2 ], wait => 5 );

Sends a job, waits for a worker, and returns what the worker's sub returned. C<wait> is required.
Dies with the reason if the job fails for good. Dies too when C<wait> runs out; the job may then
still run.

=head2 reserve

    while ( my $job = $mq->reserve( wait => 0.5, ttl => 30 ) ) {
        print $job->body, "\n";
        $job->done;
    }

The next job, or undef if there is none within C<wait> (default 0). Unless it is done within C<ttl>
(default 60), it is handed out again. Use it where L</work> cannot own the loop.

=head2 reserve_many

    my @jobs = $mq->reserve_many( 100, wait => 0.5, ttl => 30 );

Up to so many jobs, or the empty list. The C<ttl> of all of them starts now. In scalar context it
takes only one.

=head2 done_many

    my $count = $mq->done_many( $mq->reserve_many(100) );

Finishes the jobs in few round trips. Returns how many were still ours.

=head1 FAILURES

Each queue has a failed queue. It gets the jobs that were given up, and the messages that could not
be decoded. They stay there until you retry or clear them.

=head2 failures

    print "job $_->{id}: $_->{error}\n" for $mq->failures(10);

The oldest entries, up to so many (default: all), which stay where they are. Each is a hash of
C<id>, C<body>, C<error>, C<attempts> and C<time> (a Unix time). An C<error> is cut at 8 KB. A
C<body> that cannot be decoded comes as its bytes. In scalar context it returns their number.

=head2 retry_failed

    my $count = $mq->retry_failed;

Moves the entries, or the oldest so many, back to the queue, as L</move_to> does. Returns how many.
Their attempts start again.

=head2 failed_queue

    my $dropped = $mq->failed_queue->clear;

The failed queue as a MemQueue object, whose messages are the bodies. A failed queue is its own
failed queue.

=head1 LOOKING AT A QUEUE

=head2 length

    my $waiting = $mq->length;

How many messages are waiting, or -1 if the server cannot be reached. It counts positions. So a
message that is being sent counts, and one that was refused or evicted counts until a receiver has
passed it.

=head2 peek

    my @next = $mq->peek(10);

Up to so many (default 1) of the next messages, which stay in the queue.

=head2 stats

    my $stats = $mq->stats;

A hash of the counts below, which are the same for every process. Its cost grows with the number of
reserved jobs.

=over

=item length

Messages that are waiting.

=item delayed

Messages that were sent with a C<delay>, and are not in the queue yet.

=item reserved

Jobs that have been handed out and are not finished, including those that wait for a retry.

=item failed

Entries of the failed queue.

=item skipped

Positions given up so far, because the server lost the message, or its sender stalled or died.

=back

=head1 MOVING AND DELETING

=head2 move_to

    my $count = $mq->move_to( MemQueue->new('archive'), 1000 );

Moves the waiting messages, or the first so many, to the back of any other queue. Returns how many.
They go as they are stored, without being decoded. Reserved jobs and delayed messages stay behind.

Each message is stored there before it is removed here. So a move that is killed or refused loses
none, but may leave up to 128 on both sides. At a refusal it dies.

Stop this queue's receivers first. A message that one of them takes just as it is being copied
arrives twice. The mover then warns, and slows down to make that rare. On a server without CAS, a
kill at such a moment can lose a few.

=head2 clear

    my $dropped = $mq->clear;

Deletes the waiting messages, and returns how many. Reserved jobs and delayed messages stay.

=head2 delete_queue

    $mq->delete_queue;

Deletes the queue, with its jobs and its delayed and failed messages. Stop its users first. Old
messages that a 2009 receiver took, and did not delete, may stay on the server.

=head1 LOCKS AND CELLS

These use the queue's servers and options. Their names do not depend on the queue's.

=head2 lock

    if ( my $lock = $mq->lock( 'reindex', wait => 5, renew => 1 ) ) {
        print "reindexing\n";
    }

A held L<MemQueue::Lock>, or undef if it is still busy after C<wait>. Without C<wait> it waits for
ever. Dies in void context, where the lock would be released at once.

It also takes the lock's options C<ttl>, C<limit> and C<renew>. Without C<renew>, the lock runs out
after its C<ttl> (default 30), even inside its scope.

=head2 cell

    my $hits = $mq->cell('hits')->update( sub { my ($old) = @_; ( $old // 0 ) + 1 } );

A L<MemQueue::Cell>: one key that several processes can update safely.

=head1 ERRORS

When a server cannot be reached, a method dies with a text that starts C<cache error> and names the
server and the cause. A message that was being sent may then have been stored or not. Keys never
move to another server, and the first call after the server is back works.

Three methods outlast an outage, and warn once. L</recv> says C<"empty"> and L</length> says -1, as
old polling loops expect. L</work> waits for the server.

Warnings are on by default. C<no warnings 'MemQueue'> turns them off.

=head2 error

    $mq->send('hello') or print $mq->error, "\n";

Why the last call failed, else undef.

=head2 Signals

Signal handlers run while a method waits, and between its requests. They are held back during a
request, and for up to half a second while a receiver waits for a slow sender.

A handler that dies loses no message. The next call returns it, or it goes to the back of the queue
when the object is destroyed. If the server is full or down by then, the loss is reported on
standard error.

=head1 GUARANTEES

A message whose C<send> returned true is delivered exactly once, and each sender's messages in
order. That holds when receivers race, and when requests or replies are lost or up to 30 seconds
late. A job runs at least once, even if its worker dies.

These are the exceptions.

=over

=item The server loses messages

memcached evicts when it is full, and forgets everything when it restarts. The queue warns and goes
on. Evicted messages are counted in C<skipped>, but a queue that is lost whole cannot be counted.
L<MemQueue::Guide/SETTING UP THE SERVER> shows how to prevent both.

=item The server loses its list of delayed messages

That list is on one server. If it goes, all the queue's delayed messages go with it. Only clients
that knew of them warn.

=item A receiver dies

The messages that it had taken are gone. Use L<jobs|/JOBS> where that matters.

=item A receiver loses a reply

It looks for its messages during its calls of the next minute, or when its object is destroyed. So
it must stay alive to find those of a request that is very late. Beside other receivers, those
messages can come out of order. Rarely, one cannot be told from a message that another receiver has
delivered. That one goes to the failed queue, with a warning. If a full server has no room for it
anywhere, the warning says that it is lost.

=item A sender stalls

Receivers wait half a second for a message that is being sent. A slower sender notices and sends
again, which can reorder a batch. If every upload takes that long while a receiver waits, C<send>
dies.

=item A client dies or stalls while it brings in delayed messages

Those can arrive twice, and a few seconds late. They may also be counted in C<skipped>, though they
arrive.

=item A worker stalls while it takes packed jobs

After a few seconds another worker runs them. If that one has finished by the time the first wakes
up, they run again.

=item Several faults come together

A lost reply, or a client's death, can combine with a full or evicting server, or with more deaths.
Then a message can be lost or doubled, and a job stranded or run again after it was done. Not every
such case gives a warning. A server of its own, with room to spare, prevents most of them.

=item The 2009 module shares the queue

Its receivers lose messages as they always did. Its sender loses a message if it stalls for half a
second. Beside its receivers, one of ours that loses a reply may lose those messages, with a
warning. It may also repeat some of theirs.

=back

=head1 SUBCLASSING

The object is a hash, to which a subclass can add fields. Its C<name>, C<head> and C<tail> are its
keys on the server, and are read at every call. A copy of the hash is not a queue.

You can override any method, and L</recv> asks an overridden L</length> first. No other method calls
an override: C<send_many>, C<call>, C<recv_wait>, C<recv_many>, C<reserve> and C<work> all pass by
your C<send> and C<recv>. To change every message on its way, give a C<serializer> instead:

    use MIME::Base64 qw(decode_base64 encode_base64);
    use Storable qw(nfreeze thaw);

    my $encode = sub { encode_base64( nfreeze( [ $_[0] ] ) ) };
    my $decode = sub { thaw( decode_base64( $_[0] ) )->[0] };
    my $mq     = MemQueue->new( 'wrapped', { serializer => [ $encode, $decode ] } );

=head2 PREFIX

The constant C<MEMQUEUE_>, with which a queue's keys begin. Overriding it has no effect.

=head1 SEE ALSO

L<MemQueue::Guide>, L<MemQueue::Job>, L<MemQueue::Worker>, L<MemQueue::Lock>, L<MemQueue::Cell>,
L<memqueue>. F<docs/protocol.md> in the distribution has the keys and the rules, for other clients.

=head1 COPYRIGHT AND LICENSE

Copyright (C) 2027 the MemQueue authors.

This library is free software; you can redistribute it and/or modify it under the same terms as Perl
itself.

=cut
