# All that release 1.00 leaves on a server opens whole, and the two releases can run side by side.
use 5.014;
use strict;
use warnings;

use File::Temp ();
use lib        qw(t/lib xt/upgrade);
use Setups;
use Storable qw(fd_retrieve);
use Test::More;
use TestKit qw(death_of drain eventually reap spawn warnings_of);

my $RELEASE = 'c2ef8a040af141cfac9fe99dda357e9b8e669e07';
my $old     = File::Temp->newdir;

system("git cat-file -e $RELEASE") == 0
    or die "This needs the project's history; in a shallow clone, run git fetch --unshallow\n";
system(   "git archive $RELEASE | tar -xf - -C $old && cd $old"
        . " && $^X Makefile.PL OPTIMIZE=-O0 >/dev/null && make -s -j2 >/dev/null" ) == 0
    or die "release 1.00 does not build\n";

my @servers   = map { TestServer->new } 1 .. 3;
my @addresses = map { $_->address } @servers;
my @setups    = Setups->all(@addresses);
my @messages  = Setups::messages();

# Starts release 1.00 on an action. Returns a sub that waits for its result.
sub start_old {
    my ( $action, $setup ) = @_;
    my @command =
        ( $^X, "-I$old/blib/lib", "-I$old/blib/arch", qw(-Ixt/upgrade xt/upgrade/old.pl) );
    open my $run, q{-|}, @command, $action, $setup->{title}, @addresses or die "fork: $!\n";
    return sub {
        my $result = fd_retrieve($run);
        close $run or die "release 1.00 failed to $action\n";
        return $result;
    };
}

sub for_each_setup {
    my ( $title, $code ) = @_;
    for my $setup (@setups) {
        subtest "$setup->{title}: $title" => sub { $code->($setup) };
    }
    return;
}

# Finishes this many jobs. Returns the attempt of each, by its body.
sub finish {
    my ( $queue, $count ) = @_;
    my %attempts;
    for ( 1 .. $count ) {
        my $job = $queue->reserve( wait => 20 ) // last;
        $attempts{ $job->body } = $job->attempts if $job->done;
    }
    return \%attempts;
}

sub keys_like {
    my ( $server, $pattern ) = @_;
    return grep { $_ =~ $pattern } sort keys %{ $server->expiries };
}

$_->{left} = start_old( leave => $_ ) for @setups;
$_->{left} = $_->{left}->()           for @setups;

for_each_setup 'messages' => sub {
    my ($setup) = @_;
    my $queue = $setup->queue('messages');
    is $queue->length, scalar @messages, 'length';
    is_deeply [ $queue->peek(100) ], \@messages, 'peek';
    my $got = drain($queue);
    is_deeply $got, \@messages, 'every encoding';
    isa_ok $got->[-2], 'Thing';

    $queue = $setup->queue('holes');
    is $queue->stats->{skipped}, 1, 'the skipped count';
    my @warnings = warnings_of sub {
        is_deeply [ map { $queue->recv_wait(5) } 1 .. 3 ], [qw(one two three)], 'past the holes';
    };
    like "@warnings", qr/skipped/x, 'with a warning';
    is $queue->stats->{skipped}, 3, 'an eviction and a dead sender count, and a refusal does not';
};

my @job_queues;
for_each_setup 'jobs' => sub {
    my ($setup) = @_;
    for my $queue ( map { $setup->queue($_) } qw(swept unswept) ) {
        is_deeply $queue->stats,
            { length => 1, reserved => 4, failed => 1, skipped => 0, delayed => 0 }, 'stats';
        is_deeply [ map { $_->{body} } $queue->failures ], [ ['failed'] ], 'the failed job';
        push @job_queues, $queue;
    }
};

# In children, so that their waits overlap.
sub finish_everywhere {
    my ($count) = @_;
    my $start = sub {
        my ($queue) = @_;
        return spawn sub { finish( $queue, $count ) };
    };
    return [ map { reap $_ } map { $start->($_) } @job_queues ];
}
is_deeply finish_everywhere(3), [ ( { waiting => 1, abandoned => 2, soon => 2 } ) x @job_queues ],
    'jobs that wait, were abandoned or are due for a retry run';
is_deeply [ map { $_->stats->{reserved} } @job_queues ], [ (2) x @job_queues ], 'the others do not';
for my $server (@servers) {
    $server->ask("delete $_") for keys_like( $server, qr/MQ:job[:#]/x );
}
is_deeply finish_everywhere(2), [ ( { leased => 2, later => 2 } ) x @job_queues ],
    'until their leases end';
is_deeply [ map { [ $_->retry_failed, $_->reserve->body ] } @job_queues ],
    [ ( [ 1, ['failed'] ] ) x @job_queues ], 'a failed job can be tried again';

my @held;
for_each_setup 'locks and cells' => sub {
    my ($setup) = @_;
    my $lock = $setup->lock('held');
    ok !$lock->acquire( wait => 0 ), 'a held lock is busy';
    is $lock->owner->{pid}, $setup->{left}{pid}, 'and has its owner';
    ok $lock->force_release && $lock->acquire( wait => 0 ), 'it can be freed';
    is $lock->fence, $setup->{left}{fence} + 1, 'its fence goes on';
    push @held, $lock;

    is_deeply [ map { $setup->cell("cell$_")->get } 0 .. $#messages ], \@messages, 'cells';
    like death_of( sub { $setup->cell('frozen')->set( 1, wait => 0 ) } ), qr/busy/x,
        'a frozen cell';
};

for_each_setup 'release 1.00 reads what this one writes' => sub {
    my ($setup) = @_;
    my $queue = $setup->queue('messages');
    $queue->send($_) for @messages;
    $queue->send_many(@messages);
    $setup->cell("cell$_")->update( sub { $messages[ -1 - $_ ] } ) for 0 .. $#messages;
    is_deeply start_old( read_back => $setup )->(),
        { messages => [ (@messages) x 2 ], cells => [ reverse @messages ], is_busy => 1 },
        'messages, cells and a lock';
};

for_each_setup 'two old and two new processes share a queue and a cell' => sub {
    my ($setup) = @_;
    my @old = map { start_old( share => $setup ) } 1 .. 2;
    eventually sub { $setup->queue('shared')->length };
    my @new = map {
        spawn sub { [ $setup->share("new$$") ] }
    } 1 .. 2;
    my ( %count_of, $disordered );
    for my $got ( ( map { $_->() } @old ), map { reap $_ } @new ) {
        my %last_of;
        for my $message ( @{$got} ) {
            my ( $sender, $number ) = split /:/x, $message;
            $count_of{$message}++;
            $disordered++ if $number < ( $last_of{$sender} // 0 );
            $last_of{$sender} = $number;
        }
    }
    is scalar keys %count_of, 4 * Setups::SENDS(), 'none is lost';
    is_deeply [ grep { $count_of{$_} > 1 } keys %count_of ], [], 'or doubled';
    ok !$disordered, 'or out of order';
    is $setup->cell('counter')->get, 4 * Setups::UPDATES(), 'no update is lost';
};

for my $setup (@setups) {
    $setup->queue($_)->delete_queue for qw(messages holes swept unswept shared);
}
for my $server (@servers) {
    my $expiry_of = $server->expiries;
    is_deeply [ grep { $expiry_of->{$_} < 0 && !/-(?:cell\d|counter)/x } keys %{$expiry_of} ], [],
        'delete_queue leaves no lasting key of either release';
}

done_testing;
