use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit   qw(death_of drain name warnings_of);
use TestLogin qw(bad_logins_are_reported everything_works);

delete @ENV{qw(MEMQUEUE_USERNAME MEMQUEUE_PASSWORD)};
my %login  = ( username => 'alice', password => 'open sesame' );
my $server = TestServer->with_sasl( @login{qw(username password)} );
everything_works( $server, %login );
bad_logins_are_reported( $server, %login );

# In the binary protocol, libmemcached hangs up at each refusal of a full server.
my $small = TestServer->with_sasl( @login{qw(username password)}, qw(-M -m 2) );
my $mq    = MemQueue->new( name(), $small->address, \%login );
my @sent;
warnings_of sub {
    while ( @sent < 1000 ) {
        my $message = sprintf '%-20000d', 1 + @sent;
        last if !$mq->send($message);
        push @sent, $message;
    }
};
like death_of( sub { $mq->send_many( ( 'x' x 20_000 ) x 3 ) } ), qr/full/x, 'a full server';
warnings_of sub { is_deeply drain($mq), \@sent, 'gives back all that it took' };

done_testing;
