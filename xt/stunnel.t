# TLS, as the manual describes it: one stunnel beside the clients, and one beside the server.
use 5.014;
use strict;
use warnings;

use Carp       qw(croak);
use File::Temp ();
use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit   qw(death_of name);
use TestLogin qw(everything_works);

my %login  = ( username => 'alice', password => 'sesame' );
my $server = TestServer->with_text_login( @login{qw(username password)} );
my $dir    = File::Temp->newdir;

system(   'openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=cache.example '
        . "-keyout $dir/key.pem -out $dir/cert.pem 2>/dev/null" ) == 0
    or croak 'openssl failed';

sub stunnel_to {
    my ( $target, @lines ) = @_;
    return TestServer->launch(
        sub {
            my ($port) = @_;
            open my $config, '>', "$dir/$port.conf" or croak "$dir: $!";
            say {$config} $_
                for 'foreground = quiet', 'syslog = no', 'pid =', '[memcached]',
                "accept = 127.0.0.1:$port", 'connect = ' . $target->address, @lines;
            close $config or croak "$dir: $!";
            return ( 'stunnel4', "$dir/$port.conf" );
        }
    );
}

my @verifying = ( 'client = yes', 'verifyChain = yes', "CAfile = $dir/cert.pem" );
my $far       = stunnel_to( $server, "cert = $dir/cert.pem", "key = $dir/key.pem" );
my $near      = stunnel_to( $far,    @verifying,             'checkHost = cache.example' );
everything_works( $near, %login );

my $misled = stunnel_to( $far, @verifying, 'checkHost = other.example' );
like death_of( sub { MemQueue->new( name(), $misled->address, \%login )->send(1) } ),
    qr/\Acache[ ]error/x, 'a certificate for another host is an error';

done_testing;
