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

say 'A job, which is handed out until it is done';
$mq->send('resize the picture');
while ( my $job = $mq->reserve ) {
    say '  attempt ', $job->attempts, ': ', $job->body;
    $job->attempts < 2 ? $job->retry : $job->done;
}

say 'A lock';
{
    my $lock = $mq->lock('tour');
    say '  held by pid ',   $lock->owner->{pid};
    say '  a second try: ', $mq->lock( 'tour', wait => 0 ) ? 'granted' : 'busy';
}

say 'A cell';
say '  tours so far: ', $mq->cell('tours')->update( sub { 1 + ( $_[0] // 0 ) } );
