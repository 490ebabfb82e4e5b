use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib 't/lib';
use List::Util qw(max);
use MemQueue;
use Test::More;
use TestKit     qw(death_of eventually memcached_or_skip name reap spawn);
use Time::HiRes qw(sleep);

my $server = memcached_or_skip();
my $mq     = MemQueue->new( name(), $server->address );

sub try_lock {
    my ( $name, $limit ) = @_;
    return $mq->lock( $name, limit => $limit, wait => 0 ) // ();
}

subtest 'so many and no more' => sub {
    for my $limit ( 1, 3, 300 ) {
        my $name    = name();
        my @holders = map { try_lock( $name, $limit ) } 0 .. $limit;
        is scalar @holders, $limit, "of $limit";
        splice @holders, $limit / 2, 1;
        push @holders, map { try_lock( $name, $limit ) } 1 .. 2;
        is scalar( grep { $_->held } @holders ), $limit, 'a release admits one more';
    }
    for my $limit ( 0, -1, 1.5, 1001, 'many', undef ) {
        like death_of( sub { try_lock( 'bad', $limit ) } ), qr/limit[ ]must[ ]be/x,
            'a limit of ' . ( $limit // 'undef' );
    }
};

subtest 'owner, fence and force_release' => sub {
    my $name  = name();
    my $probe = MemQueue::Lock->new( $name, $server->address, { limit => 3 } );
    my $first = reap spawn sub { $probe->acquire && $$ };
    my @later = map { try_lock( $name, 3 ) } 1 .. 2;
    is $probe->owner->{pid}, $first, 'the owner is the first holder';
    cmp_ok $later[0]->fence, '<', $later[1]->fence, 'each has its own fence';
    ok $probe->force_release, 'force_release';
    is_deeply [ $probe->owner, grep { $_->held } @later ], [undef], 'frees all';
    ok !$probe->force_release, 'once';
};

subtest 'users who disagree' => sub {
    my $name    = name();
    my @holders = map { try_lock( $name, $_ ) } 1, 1, 2, 2, 3, 3, 1;
    is scalar @holders, 3, 'are bounded by the largest limit';
    ok try_lock( "$name:2", 1 ), 'and no other name is affected';
};

subtest 'under contention and kills' => sub {
    my $dir  = File::Temp->newdir;
    my $lock = MemQueue::Lock->new( name(), $server->address, { limit => 3, ttl => 0.5 } );

    # Each holder counts those that are inside. The first two die there, after they have left.
    my $visit = sub {
        my ($fatal) = @_;
        mkdir "$dir/$$" or die "mkdir: $!\n";
        sleep 0.002;
        my @inside = glob "$dir/*";
        rmdir "$dir/$$" or die "rmdir: $!\n";
        kill 'KILL', $$ if $fatal;
        return scalar @inside;
    };
    my $crowd = sub {
        my @children = map {
            spawn sub {
                max map { $lock->synchronize($visit) } 1 .. 40;
            }
        } 1 .. 8;
        return max map { reap $_ } @children;
    };
    for ( 1 .. 2 ) {
        my $victim = spawn sub {
            $lock->synchronize( sub { $visit->(1) } );
        };
        waitpid $victim->{pid}, 0;
    }
    cmp_ok $crowd->(), '<=', 3, 'never more than three';
    ok eventually( sub { !$lock->owner } ), 'the places of the dead come free';
    is $crowd->(), 3, 'and all are used';
};

done_testing;
