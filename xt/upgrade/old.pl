# The part of release 1.00 in xt/upgrade.t: old.pl ACTION SETUP SERVER...
# It prints the result as a Storable image.
use 5.014;
use strict;
use warnings;

use Cache::Memcached;
use Setups;
use Storable qw(nstore_fd);

my $LONG = 600;    # seconds that outlast the test

sub leave_messages {
    my ( $setup, $raw ) = @_;
    my $queue = $setup->queue('messages');
    $queue->send_many( 'taken', Setups::messages() );
    $queue->recv;

    $queue = $setup->queue('holes');
    my $ticket = sub { $queue->{name} . $raw->incr( $queue->{head} ) };
    $ticket->();
    $raw->set( $ticket->(),               'taken' );
    $raw->set( my $evicted = $ticket->(), 'evicted' );
    $queue->send('one');
    $ticket->();
    $queue->send('two');
    $queue->send( join q{}, map { pack 'N', rand 2**32 } 1 .. 300_000 ) and die "not refused\n";
    $queue->send('three');
    $raw->delete($evicted);
    local $SIG{__WARN__} = sub { };
    return $queue->recv_wait(5) eq 'taken' || die "the first hole was not passed\n";
}

# The ledger of the queue `swept` lists its open jobs. That of `unswept` has not come to them yet.
sub leave_jobs {
    my ( $setup, $purpose ) = @_;
    my $queue = $setup->queue($purpose);
    $queue->send_many( 'done', ['failed'], qw(leased later soon abandoned) );
    $queue->reserve->done;
    $setup->queue( $purpose, max_attempts => 1 )->reserve->retry;
    $queue->reserve( ttl => $LONG );
    $queue->reserve->retry( after => $LONG );
    $queue->reserve->retry( after => 2 );
    $queue->reserve( ttl => 2 );
    die "a job came back early\n" if $purpose eq 'swept' && $queue->reserve( wait => 1.2 );
    return $queue->send('waiting');
}

sub leave {
    my ($setup) = @_;
    my $raw = Cache::Memcached->new( servers => $setup->{servers}, $setup->options );
    leave_messages( $setup, $raw );
    leave_jobs( $setup, $_ ) for qw(swept unswept);

    my @messages = Setups::messages();
    $setup->cell("cell$_")->set( $messages[$_] ) for 0 .. $#messages;
    $setup->cell('frozen')->lock( ttl => $LONG )->detach;
    my $lock = $setup->lock( 'held', ttl => $LONG );
    $lock->acquire;
    my $fence = $lock->fence;
    $lock->detach;
    return { pid => $$, fence => $fence };
}

sub read_back {
    my ($setup) = @_;
    my $cells = () = Setups::messages();
    return {
        messages => [ $setup->queue('messages')->recv_many(100) ],
        cells    => [ map { $setup->cell("cell$_")->get } 0 .. $cells - 1 ],
        is_busy  => !$setup->lock('held')->acquire( wait => 0 ),
    };
}

my %ACTIONS = (
    leave     => \&leave,
    read_back => \&read_back,
    share     => sub { [ $_[0]->share("old$$") ] },
);
my ( $action, $title, @servers ) = @ARGV;
die "this is not release 1.00\n" if MemQueue->can('move_to');
my ($setup) = grep { $_->{title} eq $title } Setups->all(@servers);
nstore_fd( $ACTIONS{$action}->($setup), \*STDOUT );
