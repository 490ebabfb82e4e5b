package TestFaults;

# Receivers as real processes on a backlog, while the network or the server fails them, and the
# account of what became of each message. A message is its number.

use 5.014;
use strict;
use warnings;

use Carp       qw(croak);
use Exporter   qw(import);
use File::Temp ();
use List::Util qw(sum);
use MemQueue;
use Test::More ();
use TestKit    qw(drain errors_of eventually name reap spawn);
use TestProxy;
use TestServer;
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(check_account claim run_faults);

# The pattern of a request that takes tickets from the tail.
sub claim { return '^(?:incr|cas)[ ]\S+_tail[ ]' }

# A late claim is looked for until it can no longer land, which takes half a minute.
my $PATIENCE = 45;

# Each lets faults happen, as a rule one on the server that holds the tail, and returns how many.
my %STRIKE = (
    'a stopped server' => sub {
        my ($run) = @_;
        sleep rand 0.05;
        $run->{server}->hang;
        sleep 1.5 * $run->{timeout};
        return $run->{server}->resume;
    },
    'a cut'          => sub { _on_claim( $_[0], lose_reply_to => claim() ) },
    'a lost reply'   => sub { _on_claim( $_[0], lose_reply_to => claim(), silent => 1 ) },
    'a lost request' => sub { _on_claim( $_[0], lose_request  => claim(), silent => 1 ) },
    'a late request' => sub { _on_claim( $_[0], delay         => 1.5 * $_[0]{timeout}, claim() ) },
    'a bad network'  => \&_on_anything,
);

sub _on_claim {
    my ( $run, $method, @fault ) = @_;
    $run->{proxy}->$method( @fault, skip => int rand( $run->{batch} || $run->{latency} ? 4 : 20 ) );
    eventually( sub { $run->{proxy}->fired }, $PATIENCE );
    return $run->{proxy}->heal || croak 'no claim was made';
}

# Many faults of all kinds, on every server and every command.
sub _on_anything {
    my ($run) = @_;
    my %often = ( rate => 0.05, seed => int rand 1e9 );
    for my $proxy ( @{ $run->{proxies} } ) {
        $proxy->lose_request( q{.}, %often );
        $proxy->lose_reply_to( q{.}, %often );
        $proxy->delay( 1.5 * $run->{timeout}, q{.}, %often );
    }
    my $fired = 0;
    for my $proxy ( @{ $run->{proxies} } ) {
        eventually( sub { !$proxy->pending }, $PATIENCE );
        $fired += $proxy->heal;
    }
    return $fired;
}

# fault (a key of %STRIKE), strikes, receivers, timeout; and optionally
#   servers  how many
#   batch    the receivers use recv_many
#   pause    between their calls
#   latency  of the network, which also spares the machine's CPU
#   packed   the sender packs its batches
sub run_faults {
    my (%run)   = @_;
    my @servers = map { TestServer->new } 1 .. $run{servers} // 1;
    my @direct  = map { $_->address } @servers;
    my $is_near = $run{fault} eq 'a stopped server' && !$run{latency};
    $run{proxies} = [ map { TestProxy->new($_) } $is_near ? () : @servers ];
    $_->latency( $run{latency} // 0 ) for @{ $run{proxies} };
    @run{qw(dir name)} = ( File::Temp->newdir, name() );

    my $queue = MemQueue->new(
        $run{name}, \@direct,
        select_timeout => 60,
        $run{packed} ? ( packed => 1 ) : ()
    );
    my ($home) = grep { defined $servers[$_]->item( $queue->{tail} ) } 0 .. $#servers;
    @run{qw(server proxy)} = ( $servers[$home], $run{proxies}[$home] );
    my $route = $is_near ? \@direct : [ map { $_->address } @{ $run{proxies} } ];

    my $sender    = spawn sub { _keep_backlog( \%run, $queue ) };
    my @receivers = map {
        spawn sub { _receive( \%run, $route ) }
    } 1 .. $run{receivers};
    eventually sub { -s "$run{dir}/log" }, $PATIENCE;
    my $failure =
        eval { $run{fired} += $STRIKE{ $run{fault} }->( \%run ) for 1 .. $run{strikes}; 1 }
        ? q{}
        : $@;
    mkdir "$run{dir}/healed" or croak "mkdir: $!";
    my $account = _audit( \%run, $queue, reap($sender), @receivers );
    return $failure ? croak $failure : $account;
}

# Returns how many messages it has sent.
sub _keep_backlog {
    my ( $run, $queue ) = @_;
    my $step = ( $run->{latency} || $run->{pause} ? 10 : 100 ) * ( 10 + ( $run->{batch} // 0 ) );
    my $sent = 0;
    while ( !-d "$run->{dir}/healed" ) {
        if   ( $queue->length > $step ) { sleep 0.05 }
        else                            { $sent += $queue->send_many( $sent + 1 .. $sent + $step ) }
    }
    return $sent;
}

# Returns how often it has warned of the failed queue.
sub _receive {
    my ( $run, $route ) = @_;
    my $warnings = 0;
    local $SIG{__WARN__} = sub { $warnings++ if $_[0] =~ /failed[ ]queue/x };
    open my $log, '>>', "$run->{dir}/log" or croak "log: $!";    ## no critic (RequireBriefOpen)
    my $queue = MemQueue->new( $run->{name}, $route, select_timeout => $run->{timeout} );
    while ( !-d "$run->{dir}/over" ) {
        my @got;
        eval { @got = $run->{batch} ? $queue->recv_many( $run->{batch} ) : $queue->recv; 1 }
            or $@ =~ /cache[ ]error/x
            or croak $@;
        @got = grep { $_ ne 'empty' } @got;
        syswrite $log, pack 'N*', @got;
        sleep( $run->{pause} // 0.01 ) if $run->{pause} || !@got;
    }
    errors_of sub { undef $queue };
    return $warnings;
}

sub _delivered {
    my ($run) = @_;
    open my $log, '<:raw', "$run->{dir}/log" or croak "log: $!";
    read $log, my $bytes, -s $log;
    close $log or croak "log: $!";
    return unpack 'N*', $bytes;
}

sub _distinct {
    my (@numbers) = @_;
    my $seen = q{};
    vec( $seen, $_, 1 ) = 1 for @numbers;
    return unpack '%32b*', $seen;
}

# A message is lost unless it turns up while the receivers live.
sub _audit {
    my ( $run, $queue, $sent, @receivers ) = @_;
    my @parked;
    my $missing = sub {
        push @parked, @{ drain( $queue->failed_queue ) };
        return $sent - _distinct( _delivered($run), @parked );
    };
    eventually sub { sleep 0.1; !$queue->length && !$missing->() }, $PATIENCE;
    my %account = ( sent => $sent, lost => $missing->(), receivers => $run->{receivers} );

    mkdir "$run->{dir}/over" or croak "mkdir: $!";
    $account{warnings} = sum map { reap $_ } @receivers;
    my @delivered = ( _delivered($run), @{ drain($queue) } );
    $account{doubled} = @delivered - _distinct(@delivered);
    $account{parked}  = @parked + $queue->failed_queue->length;

    # No fault can put more than one claim in doubt.
    $account{at_stake} = $run->{fired} * ( $run->{batch} // 1 );
    return \%account;
}

# One test. A message may be parked in the failed queue only among several receivers, with a warning.
sub check_account {
    my ( $title, $account ) = @_;
    my %flaws = map { $_ => $account->{$_} } qw(lost doubled parked);
    $flaws{parked} = 0
        if $account->{receivers} > 1
        && $account->{warnings}
        && $account->{parked} <= $account->{at_stake};
    local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
    return Test::More::is(
        join( q{, }, map { "$flaws{$_} $_" } grep { $flaws{$_} } sort keys %flaws ),
        q{}, "$title ($account->{sent} sent, $account->{parked} parked)" );
}

1;
