package TestWork;

# Cases for `work` that have a process each, and run side by side.

use 5.014;
use strict;
use warnings;

use Exporter qw(import);
use MemQueue;
use Test::More ();
use TestKit    qw(memcached_or_skip reap run_perl spawn);

our @EXPORT_OK = qw(case check_cases outcome queue run_program);

my $server = memcached_or_skip();
my @cases;

sub queue {
    my ( $name, @options ) = @_;
    return MemQueue->new( $name, $server->address, @options );
}

# The code gets a queue with the jobs 1 and 2, which have one attempt each, and that queue's name.
# It returns a list.
sub case {
    my ( $title, $expected, $code ) = @_;
    my $name  = 'case' . @cases;
    my $child = spawn sub {
        setpgrp;
        my $mq = queue( $name, { max_attempts => 1 } );
        $mq->send_many( 1, 2 );
        local $SIG{__WARN__} = sub { };
        local @SIG{qw(INT TERM)} = ('DEFAULT') x 2;
        return [ $code->( $mq, $name ) ];
    };
    return push @cases, [ $title, $expected, $child ];
}

# Runs the sub for one job. Returns "done", or why the job has failed, without the place where it hung.
sub outcome {
    my ( $mq, $code, @options ) = @_;
    $mq->work( $code, max_jobs => 1, @options );
    my ($failure) = $mq->failures(1);
    return $failure->{error} =~ s/[ ]at[ ](?!\S*Worker[.]pm).*//rsx if $failure;
    return $mq->stats->{reserved} ? 'open' : 'done';
}

# Runs Perl code that has `$mq` for the queue, as TestKit's run_perl does.
sub run_program {
    my ( $name, $program, @switches ) = @_;
    my $start = '$| = 1; my $mq = MemQueue->new( @ARGV, { max_attempts => 1 } );';
    return run_perl( q{}, @switches, '-MMemQueue', '-e', $start . $program, $name,
        $server->address );
}

# A worker that fails to stop fails the test, instead of hanging it.
sub check_cases {
    local $SIG{ALRM} = sub {
        kill 'KILL', map { -$_->[2]{pid} } @cases;
    };
    alarm 90;
    Test::More::is_deeply( reap( $_->[2] ), $_->[1], $_->[0] ) for @cases;
    return Test::More::done_testing();
}

1;
