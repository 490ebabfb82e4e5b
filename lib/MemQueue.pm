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

our $VERSION = '1.00';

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
    $mq->send( { to => 'ops', text => 'disk full' } );

    while ( my $message = $mq->recv_wait(0.5) ) {
        print "$message->{text}\n";
    }

=head1 DESCRIPTION

A first-in, first-out queue that any number of processes share through memcached. It replaces the
pure-Perl MemQueue of 2009: it has that module's calls and keys, so old and new processes can share
a live queue. It adds batches, waiting, L<jobs|MemQueue::Job> that survive their worker,
L<locks|MemQueue::Lock>, L<guarded cells|MemQueue::Cell> and the L<memqueue> command.

Times are in seconds and may be fractional. An object goes on working in a forked child or a new
thread, with connections of its own.

=head2 The promise

A message whose C<send> returned true is delivered exactly once, and each sender's messages in
order, unless the server itself loses it or a receiver dies while taking it. What the server loses
is counted and warned of, and the queue goes on. The limits:

=over

=item *

memcached evicts when it is full, unless it runs with C<-M>, and forgets everything when it
restarts, unless it runs with C<-e>. Evicted messages are counted in C<skipped>. A queue that is
lost whole is warned of, but cannot be counted.

=item *

A receiver whose server hangs, or whose connection breaks, just as it claims messages has in effect
died while taking them. If it can prove that the claim was its own, it delivers them after all. If
not, it warns that they may be lost. Use L</reserve> where no message may be lost to a receiver.

=item *

Receivers wait half a second for a sender that is halfway. A slower sender notices and sends again,
which can reorder a batch. A message that always takes longer to upload cannot be sent to a waiting
receiver. A 2009 sender that is so slow loses its message, and 2009 receivers lose messages as they
always did.

=item *

A receiver's last message is deleted with its next request. If the tail counter alone is lost before
that, the message can be delivered again.

=back

=head2 Errors and warnings

When a server cannot be reached, L</recv> says C<"empty"> and L</length> says -1, so that old
polling loops survive; both set L</error> and warn once per outage. Every other method dies with a
text that starts C<cache error> and names the server and the cause. Keys never move to another
server, and the first call after the server is back works.

Warnings are on by default. C<no warnings 'MemQueue'> turns them off.

Signal handlers run while a method waits, and one that dies loses no message: the next call returns
it, or it goes to the back of the queue when the object is destroyed. If the server is full or down
by then, the loss is reported on standard error. Signals are held back during a request, and for up
to half a second while a claimed message is halfway.

=head1 CONSTRUCTOR

=head2 new

    my $mq = MemQueue->new('mail');
    $mq = MemQueue->new( 'mail', '127.0.0.1:11211', { namespace => 'shop:' } );
    $mq = MemQueue->new( 'mail', [ [ '127.0.0.1:11211', 2 ] ], select_timeout => 0.5 );

Creates the queue if it is not there. Dies if the name or a server cannot work, but not because a
server is down.

The name has up to 236 bytes, less the namespace, and no space or control character. Characters
count as their UTF-8. A name of more than 225 bytes leaves little room for message numbers, which
then start at 1: its keys can collide with those of a name that only adds digits, and at 236 bytes
the queue ends after 99,999 messages.

A server is C<host:port>, C<host>, C<[ipv6]:port> or C</path/to/socket>. Give them as a list or in
one array, which may hold C<[server, weight]> pairs. With none, they come from C<MEMQUEUE_SERVERS>,
separated by commas, else C<127.0.0.1:11211>. All users of a queue need the same list in the same
order.

Options go in a final hash, where an unknown name dies, or in pairs after the servers, where it
warns.

=over

=item compress_threshold

Gzips messages of at least this many bytes, if that saves over a fifth. Off by default.

=item connect_timeout, select_timeout

How long to wait for a connection (0.25) and for each part of a reply (1). Looking up a host name
has no timeout.

=item max_attempts

How often a job is handed out before it goes to the L</failed_queue> (5).

=item max_messages

Refuses to send while L</length> is this high. Senders that race can each pass it by one call.

=item namespace

A prefix for every key, of up to 200 bytes.

=item readonly

Writes nothing. Sending, and receiving from a queue that is not empty, die.

=item ttl

The default for this object's locks and cells (30).

=item utf8

True by default: a character string comes back as the same characters. If false, as its UTF-8 bytes.

=back

C<servers> replaces the list. C<cb_connect_fail>, C<compress_enable>, C<debug>, C<no_rehash>,
C<parser_class>, C<pref_ip> and C<stat_callback> are accepted and do nothing.

The object is a hash whose C<name>, C<head> and C<tail> are its keys on the server, read at every
call. Subclasses can add fields and override methods; L</recv> asks an overridden L</length> first.
A copy of the hash is not a queue.

=head1 METHODS

=head2 cell

    my $hits = $mq->cell('hits');

A L<MemQueue::Cell> on this queue's connections.

=head2 clear

    my $dropped = $mq->clear;

Deletes the waiting messages, but not reserved jobs, and returns how many.

=head2 error

    $mq->send('hello') or print $mq->error, "\n";

Why the last call failed, else undef.

=head2 failed_queue

    $mq->send_many( $mq->failed_queue->recv_many(100) );

The queue of jobs that used up their attempts, and of messages that could not be decoded. The latter
are there as plain bytes. A failed queue is its own failed queue.

=head2 length

    my $waiting = $mq->length;

How many messages are waiting; -1 if the server cannot be reached. It includes those that are
halfway, and any places left empty by eviction or a refusal until a receiver has passed them.

=head2 lock

    if ( my $lock = $mq->lock( 'reindex', ttl => 60, wait => 5 ) ) {
        print "reindexing\n";
    }

A held L<MemQueue::Lock> on this queue's connections, or undef if it is still busy after C<wait>.
Without C<wait> it waits for ever. The lock's name does not depend on the queue's. Dies in void
context, where the lock would be released at once.

=head2 peek

    my @next = $mq->peek(10);

Up to so many (default 1) of the next messages, which stay in the queue.

=head2 PREFIX

The constant C<MEMQUEUE_>, with which a queue's keys begin. Overriding it has no effect.

=head2 recv

    my $message = $mq->recv;

The next message, or the string C<"empty">; never undef. It may pause for a sender that is halfway.
Messages are tainted. One that cannot be decoded goes to the L</failed_queue>, with a warning.

=head2 recv_many

    my @messages = $mq->recv_many( 100, wait => 0.5 );

Up to so many messages, in order, or the empty list. C<wait> (default 0) is how long to wait for the
first.

=head2 recv_wait

    my $message = $mq->recv_wait(0.5);

The next message, or undef after that time. 0 tries once, and no argument waits for ever. Waiting is
polling: rapid just after a message, and about 80 times a second when idle. A receive outlasts its
time, by up to half a second, only to get past a dead sender to later messages.

=head2 reserve

    while ( my $job = $mq->reserve( wait => 0.5, ttl => 30 ) ) {
        print $job->body, "\n";
        $job->done;
    }

The next message as a L<MemQueue::Job>, or undef if there is none within C<wait> (default 0). Unless
it is done within C<ttl> (default 60), it is handed out again.

=head2 send

    $mq->send('any string');
    $mq->send( { or => ['a reference'] } );

Returns 1 once the server holds the message, and nothing for undef. References travel by
L<Storable>, so whoever can write to the server must be trusted.

A message that is too large for the server (1 MB by default), or that finds the server or the queue
full, is refused: C<send> returns false and sets L</error>, or dies in void context. After a C<cache
error> the message may have been sent or not.

=head2 send_many

    my $count = $mq->send_many( 1 .. 1000 );

Sends messages in order, pipelined, and returns their number. All are encoded before any is sent. It
dies on undef, and if any is not stored.

=head2 stats

    my $stats = $mq->stats;

A hash that is the same for every process:

=over

=item length

Messages waiting.

=item reserved

Jobs that have been handed out and are not finished, those waiting for a retry included.

=item failed

The length of the L</failed_queue>.

=item skipped

Positions given up so far, because the message was evicted or its sender stalled or died.

=back

=head2 unsent

    my @later = eval { $mq->send_many( 1 .. 1000 ) } ? () : $mq->unsent;

After a L</send_many> that died, the messages not known to be stored. After a refusal, sending just
these makes no duplicates. A server that fills up during a batch may take some messages after
refusing an earlier one.

=head2 work

    my $runs = $mq->work( sub { print $_[0]->body, "\n" }, max_idle => 0.5 );

Reserves jobs and passes each to the sub. A job is done when the sub returns. When the sub dies,
C<work> warns and retries the job after C<retry_delay> (default 1), doubled for each attempt up to
an hour. C<ttl> is as for L</reserve>. It rides out outages. It ends after the current job on TERM
or INT, or after C<max_idle> without a job, and returns how many it ran.

=head1 SWITCHING FROM THE 2009 MODULE

Install this one in its place. Queues keep their messages, and processes can be switched one at a
time. Switch the receivers first: it is the old receivers that lose messages.

=over

=item There is no C<memd>

Make your own L<Cache::Memcached> for other keys. Drop any C<disconnect_all> after a fork.

=item A plain C<"host:port"> works, and no server means the default

The original never connected unless it got an array.

=item Bad names and servers die in C<new>

They used to fail later or silently. Rename a queue that has a control character in its name.

=item C<recv> never returns undef

It waits for a message that is halfway, and warns of one that is lost. Drop any workaround.

=item Characters come back as characters

Drop your C<decode>, or pass C<< utf8 => 0 >>. Old receivers still get UTF-8 bytes.

=item A refused C<send> dies in void context

Check its result if a message may be too large.

=item Delivered messages are deleted

They cannot be read again by turning the tail back.

=item New queues number from the time in microseconds

That keeps C<test> and C<test2> apart. A queue that the original created keeps its numbers and that
fault, until it is drained and its head and tail keys are deleted.

=item Keys stay on their server when it is down

Calls fail instead. Give remaining old processes C<< no_rehash => 1 >>.

=item C<length> is -1 only in an outage

A flushed queue is created again, and a lost counter rebuilt, by the next call.

=item C<debug>, C<stat_callback> and C<pref_ip> do nothing, and unknown options warn

Remove them.

=back

=head1 SERVERS

memcached over TCP or a Unix socket, alone or behind twemproxy. Where only the text protocol is
spoken, batches cost a round trip per message. The queue also works without CAS and expiry, as on
MemcacheDB or C<memcached -C>; locks, cells and jobs die there with the reason. There is no TLS or
login.

F<docs/protocol.md> in the distribution has the keys, the rules and the server settings that suit a
queue.

=head1 COPYRIGHT AND LICENSE

Copyright (C) 2027 the MemQueue authors.

This library is free software; you can redistribute it and/or modify it under the same terms as Perl
itself.

=cut
