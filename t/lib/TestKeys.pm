package TestKeys;

# Lists what a server stores. `cachedump` sees every item only without the LRU maintainer.

use 5.014;
use strict;
use warnings;

use Exporter qw(import);
use TestKit  qw(memcached_or_skip);

our @EXPORT_OK = qw(lasting_keys listable_server);

sub listable_server {
    return memcached_or_skip(qw(-o no_lru_maintainer));
}

# The keys that never expire.
sub lasting_keys {
    my (@servers) = @_;
    my @keys;
    for my $server (@servers) {
        push @keys, $server->ask("stats cachedump $_ 0") =~ /ITEM[ ](\S+)[ ]\[\d+[ ]b;[ ]0[ ]s/gx
            for $server->ask('stats items') =~ /items:(\d+):number[ ]/gx;
    }
    return @keys;
}

1;
