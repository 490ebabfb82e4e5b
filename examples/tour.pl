#!/usr/bin/perl
# A walk through MemQueue, on the servers in MEMQUEUE_SERVERS.
use 5.014;
use strict;
use warnings;

use MemQueue;

my $mq = MemQueue->new('tour');

say 'A queue';
$mq->send('hello');
$mq->send( { to => 'world' } );
say '  length: ',                   $mq->length;
say '  recv:   ',                   $mq->recv;
say '  recv:   a hash with to => ', $mq->recv->{to};
say '  recv:   ',                   $mq->recv;

say 'Batches';
say '  sent:     ', $mq->send_many( 1 .. 10_000 );
say '  received: ', scalar( my @numbers = $mq->recv_many(10_000) );

say 'A message for later';
$mq->send( 'wake up', delay => 0.5 );
say '  at once:      ', $mq->recv;
say '  after a wait: ', $mq->recv_wait(5);

say 'A job, which comes again until it is done or given up';
$mq->send('cat.png');
$mq->work(
    sub {
        my ($job) = @_;
        say '  attempt ', $job->attempts, ' at ', $job->body;
        $job->attempts < 2 ? $job->retry : $job->fail('not a picture');
    },
    max_jobs => 2
);
say "  failed:    $_->{body}, $_->{error}" for $mq->failures;
say '  sent back: ', $mq->retry_failed;
$mq->delete_queue;

say 'A lock';
{
    my $lock = $mq->lock('tour');
    say '  held by pid ',   $lock->owner->{pid};
    say '  a second try: ', $mq->lock( 'tour', wait => 0 ) ? 'granted' : 'busy';
}

say 'A cell';
say '  tours so far: ', $mq->cell('tours')->update( sub { 1 + ( $_[0] // 0 ) } );
