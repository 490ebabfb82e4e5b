package Twemproxy;

use 5.014;
use strict;
use warnings;

use Exporter   qw(import);
use File::Temp ();
use TestServer;

our @EXPORT_OK = qw(twemproxy_for);

# A TestServer that spreads keys over these, by their position in the list.
sub twemproxy_for {
    my (@backends) = @_;
    my $config     = File::Temp->new( SUFFIX => '.yml' );
    my $command    = sub {
        my ($port) = @_;
        $config->seek( 0, 0 );
        print {$config}
            "pool:\n  listen: 127.0.0.1:$port\n  hash: murmur\n  distribution: modula\n",
            "  auto_eject_hosts: false\n  timeout: 500\n  servers:\n",
            map { '    - ' . $backends[$_]->address . ":1 server$_\n" } keys @backends;
        $config->flush;
        return ( qw(nutcracker -o /dev/null -a 127.0.0.1 -s),
            TestServer::free_port(), '-c', "$config" );
    };
    return TestServer->launch( $command, files => $config );
}

1;
