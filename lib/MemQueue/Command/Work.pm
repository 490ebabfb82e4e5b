package MemQueue::Command::Work;

use 5.014;
use strict;
use warnings;

use MemQueue::Command::Child;
use MemQueue::Command::Common qw(given_options now queue);
use MemQueue::Command::Format;
use POSIX qw(F_SETFL O_NONBLOCK);

our $VERSION = '1.10';

my $DEFAULT_TTL = 60;
my $NEVER       = 9**9**9;

sub work {
    my ( $options, $names, @command ) = @_;

    # A mistyped command would use up the attempts of every job.
    if ( my ( $status, $problem ) = _obstacle( $command[0] ) ) {
        warn "cannot run '$command[0]': $problem\n";
        return $status;
    }
    my %settings = given_options( $options, 'max-attempts' );
    my @queues   = map { queue( $_, $options, %settings ) } @{$names};
    my %name_of  = map { $queues[$_]{name} => $names->[$_] } 0 .. $#queues;
    my %loop     = given_options( $options, qw(max-idle max-jobs retry-delay) );
    my $ttl      = $options->{ttl} // $DEFAULT_TTL;
    my $child    = MemQueue::Command::Child->new( \@command, $ttl );

    my $perform = sub {
        my ($job) = @_;
        local @ENV{qw(MEMQUEUE_JOB_ATTEMPTS MEMQUEUE_JOB_ID MEMQUEUE_JOB_QUEUE)} =
            ( $job->attempts, $job->id, $name_of{ $job->queue->{name} } );
        return _run( $child, $job, $options->{timeout} // $NEVER );
    };
    MemQueue->work( \@queues, $perform, %loop, ttl => $ttl );

    # A queue that is out of reach is not known to be idle, and this dies for one.
    $_->stats for defined $options->{'max-idle'} ? @queues : ();
    return 0;
}

# The status that a shell would give, and why, if exec would find nothing to run.
sub _obstacle {
    my ($program) = @_;
    my @folders   = map  { $_ eq q{} ? q{.} : $_ } split /:/x, $ENV{PATH} // '/bin:/usr/bin', -1;
    my @found     = grep { -e } $program =~ m{/}x ? $program : map { "$_/$program" } @folders;
    return ( 127, 'no such program' )      if !@found;
    return ( 126, 'it is not executable' ) if !grep { -f && -x } @found;
    return;
}

# The timeout is kept here and not by the library, which would stop renewing the job's lease while
# the command still has its time to clean up.
sub _run {
    my ( $child, $job, $timeout ) = @_;
    my $deadline = now() + $timeout;
    my $status   = $child->run(
        input     => _readable( MemQueue::Command::Format::bytes( $job->body ) ),
        meanwhile => sub {
            my $left = $deadline - now();
            return $left > 0 ? $left : die "the command timed out after $timeout s\n";
        },
    );
    if ( $child->could_not_start ) {
        $job->postpone(0);
        exit $status >> 8;
    }
    die 'the command was ended by signal ' . ( $status & 127 ) . "\n" if $status & 127;
    die 'the command exited with status ' .  ( $status >> 8 ) . "\n"  if $status;
    return;
}

# A handle from which all the bytes can be read, whatever becomes of us: a pipe if they fit into
# one, else a file without a name.
sub _readable {
    my ($bytes) = @_;
    pipe my $reader, my $writer or die "cannot make a pipe: $!\n";
    binmode $writer;
    fcntl $writer, F_SETFL, O_NONBLOCK or die "cannot set up a pipe: $!\n";
    return $reader if ( syswrite( $writer, $bytes ) // 0 ) == length $bytes;

    open my $file, '+>:raw', undef or die "cannot make a temporary file: $!\n";    ## no critic (RequireBriefOpen)
    print {$file} $bytes and seek $file, 0, 0 or die "cannot write a temporary file: $!\n";
    return $file;
}

1;

__END__

=head1 NAME

MemQueue::Command::Work - memqueue work

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 work

    my $status = work( $options, \@names, @command );

=cut
