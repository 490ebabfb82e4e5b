package Site;

# Fresh private servers for one row.

use 5.014;
use strict;
use warnings;

use DelayLine;
use TestServer;

my $FAR = 0.0005;    # seconds for a round trip, as within a data centre

sub memcached {
    return TestServer->new(qw(-m 1024 -t 1));
}

sub redis {
    return TestServer->launch(
        sub { ( qw(redis-server --bind 127.0.0.1 --save), q{}, '--port', @_ ) } );
}

sub beanstalkd {
    return TestServer->launch( sub { ( qw(beanstalkd -l 127.0.0.1 -p), @_ ) } );
}

# The addresses of `memcached` (a list), `redis` and `beanstalkd`, which live as long as the result.
# `servers` is the number of memcached, and `far` puts a slow link before each server.
sub start {
    my (%options) = @_;
    my @servers   = ( redis(), beanstalkd(), map { memcached() } 1 .. $options{servers} // 1 );
    my @entrances = $options{far} ? map { DelayLine->new( $_, $FAR ) } @servers : @servers;
    my ( $redis, $beanstalkd, @memcached ) = map { $_->address } @entrances;
    return {
        memcached  => \@memcached,
        redis      => $redis,
        beanstalkd => $beanstalkd,
        running    => [ @entrances, @servers ]
    };
}

1;
