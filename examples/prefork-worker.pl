#!/usr/bin/perl
# Keeps some workers running on a queue of the servers in MEMQUEUE_SERVERS, until TERM or INT.
#
#     prefork-worker.pl QUEUE [WORKERS]
use 5.014;
use strict;
use warnings;

use MemQueue;

my ( $name, $wanted ) = @ARGV;
my $mq = MemQueue->new($name);
STDOUT->autoflush(1);

sub perform {
    my ($job) = @_;
    say "worker $$ has done ", $job->body;
    return;
}

my ( %workers, $stopping );
local @SIG{qw(INT TERM)} = ( sub { $stopping = 1; kill 'TERM', keys %workers } ) x 2;

while ( !$stopping ) {
    while ( keys %workers < ( $wanted // 4 ) ) {
        my $pid = fork // die "fork: $!\n";
        if ( !$pid ) {
            local @SIG{qw(INT TERM)} = ('DEFAULT') x 2;
            $mq->work( \&perform, ttl => 60 );
            exit;
        }
        $workers{$pid} = 1;
    }
    delete $workers{ +wait };    # if it died with a job, another worker gets that in time
}
kill 'TERM', keys %workers;
1 while wait > 0;
