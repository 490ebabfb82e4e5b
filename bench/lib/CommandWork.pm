package CommandWork;

# Workloads of shell commands. QueueWork says what a workload is.

use 5.014;
use strict;
use warnings;

use Exporter qw(import);
use Peers    qw(check output_of);
use TestKit  qw(name seconds_for);

our @EXPORT_OK = qw(locking one_send perl_with piping starting working);

my $STARTS = 5;    # of a command that is over at once

sub perl_with {
    my ($peer) = @_;
    return "$^X -Iblib/lib -Iblib/arch -MMemQueue"        if $peer eq 'MemQueue';
    return "$^X -I\Q$ENV{MEMQUEUE_ORIGINAL}\E -MMemQueue" if $peer eq 'original';
    return "$^X -MRedis::Fast";
}

sub _memqueue {
    my ( $site, $words ) = @_;
    return "MEMQUEUE_SERVERS=$site->{memcached}[0] $^X -Iblib/lib -Iblib/arch bin/memqueue $words";
}

# For a new queue: the command that sends the lines of its input, and the one that prints them all.
sub _send_and_recv {
    my ( $peer, $site, @options ) = @_;
    my $name = name();
    return map { _memqueue( $site, "$_ $name" ) } "send @options", 'recv' if $peer eq 'MemQueue';
    if ( $peer eq 'Redis' ) {
        my $cli = 'redis-cli -p ' . $site->{redis} =~ s/.*://rx;
        return ( "xargs -d '\\n' $cli rpush $name >/dev/null", "$cli lpop $name 1000000" );
    }
    my $perl = perl_with($peer);
    my $open = qq{BEGIN { \$q = MemQueue->new( "$name", ["$site->{memcached}[0]"] ) }};
    return ( "$perl -lne '$open \$q->send(\$_)'",
        qq{$perl -le '$open print while ( \$_ = \$q->recv ) ne "empty"'} );
}

# The seconds for each of the lines that the commands must print.
sub _time_printing {
    my ( $peer, $lines, @commands ) = @_;
    my $output  = q{};
    my $seconds = seconds_for sub { $output .= output_of($_) for @commands };
    check( $peer, [ split /\n/x, $output ], [ 1 .. $lines ] );
    return $seconds / $lines;
}

sub starting {
    return sub {
        my ($peer) = @_;
        return _time_printing( $peer, $STARTS,
            map { perl_with($peer) . " -le 'print $_'" } 1 .. $STARTS );
    };
}

sub one_send {
    return sub {
        my ( $peer, $site ) = @_;
        my ( $send, $recv ) = _send_and_recv( $peer, $site );
        my $seconds = seconds_for sub { output_of("echo $_ | $send") for 1 .. $STARTS };
        _time_printing( $peer, $STARTS, $recv );
        return $seconds / $STARTS;
    };
}

sub piping {
    my ( $lines, @options ) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my ( $send, $recv ) = _send_and_recv( $peer, $site, @options );
        return _time_printing( $peer, $lines, "seq $lines | $send", $recv );
    };
}

sub working {
    my ($jobs) = @_;
    return sub {
        my ( $peer, $site ) = @_;
        my $name = name();
        Peers::queue( $peer, $name, $site )->send_many( map { "$_\n" } 1 .. $jobs );
        return _time_printing( $peer, $jobs, _memqueue( $site, "work $name --max-idle 0 -- cat" ) );
    };
}

sub locking {
    return sub {
        my ( $peer, $site ) = @_;
        return _time_printing( $peer, $STARTS,
            map { _memqueue( $site, "lock l -- echo $_" ) } 1 .. $STARTS );
    };
}

1;
