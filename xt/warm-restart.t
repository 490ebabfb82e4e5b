# memcached -e keeps its items across a restart by SIGUSR1.
use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(drain warnings_of);

my $dir    = File::Temp->newdir;
my $server = TestServer->new( '-e', "$dir/memory" );
my ( $mq, $jobs ) = map { MemQueue->new( $_, $server->address ) } qw(messages jobs);
$mq->send_many( 1 .. 1000 );
$jobs->send('job');
my @got  = map { $mq->recv } 1 .. 10;
my $job  = $jobs->reserve;
my $lock = $mq->lock('l');

$server->stop('USR1');
sleep 2;    # it takes a restart within the same second for a clock that went back
$server->start;

my @warnings = warnings_of sub {
    push @got, $mq->recv;
    $mq->send_many( 1001, 1002 );
    is_deeply [ @got, @{ drain($mq) } ], [ 1 .. 1002 ], 'a live object goes on, and loses nothing';
    ok $job->done,     'a job is still ours';
    ok $lock->release, 'so is a lock';
};
is "@warnings", q{}, 'without a warning';
is scalar $server->item( $mq->{name} . ( $server->item( $mq->{head} ) - 992 ) ), undef,
    'or a lost delete';

done_testing;
