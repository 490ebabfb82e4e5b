package TestCrowd;

# Senders and receivers as real processes on one queue, and the account of what became of each
# message. A message is "sender:number".

use 5.014;
use strict;
use warnings;

use Exporter   qw(import);
use File::Temp ();
use MemQueue;
use TestKit     qw(name reap spawn);
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(run_crowd flawless);

sub flawless {
    return { map { $_ => 0 } qw(lost doubled disordered undefined negative_lengths length) };
}

# servers, senders, receivers, messages (per sender); and optionally
#   pause    between sends, so that the queue stays nearly empty
#   doze     of a receiver that has found nothing, to spare the CPU
#   batch    largest batch; single and batch calls are then mixed
#   packed   every other sender packs its batches
#   send     a sub that makes a sender's send sub, for another client
#   meddle   gets the senders and the receivers while they run, and may replace receivers
sub run_crowd {
    my (%crowd) = @_;
    my $dir     = File::Temp->newdir;
    my $name    = name();
    my $queue   = MemQueue->new( $name, $crowd{servers} );
    my $recruit = sub {
        spawn sub { _receive( $queue, $dir, @crowd{qw(batch doze)} ) }
    };

    my @receivers = map { $recruit->() } 1 .. $crowd{receivers};
    my @senders;
    for my $sender ( 1 .. $crowd{senders} ) {
        push @senders, spawn sub { _send( $queue, $name, $sender, \%crowd ) };
    }
    $crowd{meddle}->( \@senders, \@receivers, $recruit ) if $crowd{meddle};
    reap($_) for @senders;
    mkdir "$dir/sent" or die "mkdir: $!\n";

    my %account = %{ flawless() };
    $account{negative_lengths} += reap($_) for @receivers;
    $account{length} = $queue->length;
    _audit( \%account, $dir, $crowd{senders} * $crowd{messages} );
    return \%account;
}

sub _send {
    my ( $queue, $name, $sender, $crowd ) = @_;
    my $send = $crowd->{send} && $crowd->{send}->( $name, $sender );
    $queue = MemQueue->new( $name, $crowd->{servers}, packed => 1 )
        if $crowd->{packed} && $sender % 2;
    my @left = map { "$sender:$_" } 1 .. $crowd->{messages};
    while (@left) {
        if    ($send) { $send->( shift @left ) or die "send failed\n" }
        elsif ( $crowd->{batch} && rand() < .5 ) {
            $queue->send_many( splice @left, 0, 1 + rand $crowd->{batch} );
        }
        else { $queue->send( shift @left ) }
        sleep rand $crowd->{pause} if $crowd->{pause};
    }
    return 1;
}

# Logs unbuffered, so that a kill costs the log no more than the message in hand.
sub _receive {
    my ( $queue, $dir, $batch, $doze ) = @_;
    local $SIG{__WARN__} = sub { print {*STDERR} @_ if $_[0] !~ /skipped/x };
    open my $log, '>', "$dir/log.$$" or die "log: $!\n";    ## no critic (RequireBriefOpen)
    my $negative_lengths = 0;
    while (1) {
        my $all_sent = -d "$dir/sent";
        my @got = $batch && rand() < .5 ? $queue->recv_many( 1 + int rand $batch ) : $queue->recv;
        @got = grep { $_ ne 'empty' } map { $_ // 'undef' } @got;
        syswrite $log, join q{}, map { "$_\n" } @got if @got;
        $negative_lengths++ if rand() < .05 && $queue->length < 0;
        last                if $all_sent    && !@got && $queue->length == 0;
        sleep $doze         if $doze        && !@got;
    }
    return $negative_lengths;
}

sub _audit {
    my ( $account, $dir, $sent ) = @_;
    my %seen;
    for my $path ( glob "$dir/log.*" ) {
        open my $log, '<', $path or die "$path: $!\n";
        my @lines = readline $log;
        close $log or die "$path: $!\n";
        my %last_of;
        for my $line (@lines) {
            my ( $sender, $number ) = $line =~ /\A(\d+):(\d+)\n\z/x;
            if ( !$number ) {
                $account->{undefined}++;
                next;
            }
            $account->{doubled}++    if $seen{$line}++;
            $account->{disordered}++ if $number < ( $last_of{$sender} // 0 );
            $last_of{$sender} = $number;
        }
    }
    $account->{lost} = $sent - keys %seen;
    return;
}

1;
