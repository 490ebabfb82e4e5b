package MemQueue::Command::Line;

use 5.014;
use strict;
use warnings;

our $VERSION = '1.10';

# What the library takes as a ttl, just under 30 days, and as the delay of a message.
my $LONGEST       = 2_591_998;
my $LONGEST_DELAY = 366 * 86_400;

my $NO_DASHES = 'work needs -- and a command after its queues';

# What each option's value must be: in words, and as a test.
my $COUNT  = [ 'a whole number above 0', sub { /\A\d{1,15}\z/ax && $_ > 0 } ];
my $STATUS = [ 'a number from 0 to 255', sub { /\A\d+\z/ax      && $_ <= 255 } ];
my $WAIT = [ 'a number of seconds, or inf',        sub { /\Ainf(?:inity)?\z/ix || _is_time($_) } ];
my $TIME = [ "a number of seconds up to $LONGEST", sub { _is_time($_) && $_ <= $LONGEST } ];
my $SPAN = [
    "a number of seconds above 0, up to $LONGEST",
    sub { _is_time($_) && $_ > 0 && $_ <= $LONGEST }
];
my $DELAY =
    [ "a number of seconds up to $LONGEST_DELAY", sub { _is_time($_) && $_ <= $LONGEST_DELAY } ];
my $TEXT = [ 'text', sub { 1 } ];

my @FLAGS    = qw(help|h json null|0 packed version);
my %VALUE_OF = (
    ( map { $_ => $COUNT } qw(limit max max-attempts max-jobs) ),
    ( map { $_ => $WAIT } qw(max-idle wait) ),
    ( map { $_ => $TIME } qw(hold retry-delay) ),
    ( map { $_ => $SPAN } qw(timeout ttl) ),
    ( map { $_ => $TEXT } qw(namespace servers to) ),
    'busy-status' => $STATUS,
    delay         => $DELAY,
);

# Each command's options, beside those that all commands have.
my @COMMON     = qw(help namespace servers version);
my %OPTIONS_OF = (
    clear    => [],
    delete   => [],
    failures => [qw(json max)],
    length   => [],
    lock     => [qw(busy-status hold limit ttl wait)],
    move     => [qw(max to)],
    peek     => [qw(max null)],
    recv     => [qw(max null wait)],
    retry    => ['max'],
    send     => [qw(delay null packed)],
    stats    => ['json'],
    work     => [qw(max-attempts max-idle max-jobs retry-delay timeout ttl)],
);

sub parse {
    my (@arguments) = @_;
    my ( $options, $words, $rest ) = _scan(@arguments);
    my $only_asks = $options->{help} || $options->{version};
    my $verb      = shift @{$words} // shift @{$rest};
    return ( undef, $options ) if !defined $verb && $only_asks;
    _misuse( undef, 'no command given' )        if !defined $verb;
    _misuse( undef, "unknown command '$verb'" ) if !$OPTIONS_OF{$verb};
    _check_options( $verb, $options );
    return ( $verb, $options, $only_asks ? () : _operands( $verb, $options, $words, $rest ) );
}

# Returns the options, the other words among them, and what follows the end of the options. They end
# at --, or at the first word of the command that `lock` is to run.
sub _scan {
    my (@arguments) = @_;

    # Loading the parser would be a third of a short run.
    return ( {}, \@arguments, [] ) if !grep { /\A-/x } @arguments;
    require Getopt::Long;
    my $has_dashes = grep { $_ eq '--' } @arguments;
    my ( %options, @words, $problem );
    my $take_word = sub {
        push @words, "$_[0]";
        return if @words < 3;

        # Only the -- tells the queues of `work` from its command; a wrong guess would eat jobs.
        if ( $words[0] eq 'work' && !$has_dashes ) {
            $problem //= $NO_DASHES;
        }
        die "!FINISH\n" if $words[0] eq 'lock';    # tells Getopt::Long to leave the rest alone
    };
    local $SIG{__WARN__} = sub { $problem //= lcfirst $_[0] =~ s/\s+\z//rx };
    Getopt::Long::Configure(qw(permute no_auto_abbrev no_getopt_compat no_ignore_case));
    Getopt::Long::GetOptionsFromArray(
        \@arguments, \%options, @FLAGS,
        ( map { "$_=s" } keys %VALUE_OF ),
        '<>' => $take_word
    );
    _misuse( $words[0], $problem ) if defined $problem;
    return ( \%options, \@words, \@arguments );
}

sub _check_options {
    my ( $verb, $options ) = @_;
    my %is_allowed = map { $_ => 1 } @COMMON, @{ $OPTIONS_OF{$verb} };
    for my $name ( sort keys %{$options} ) {
        my $option = $name eq 'null' ? '-0' : "--$name";
        _misuse( $verb, "$verb has no option $option" ) if !$is_allowed{$name};
        my ( $expected, $test ) = @{ $VALUE_OF{$name} // next };
        _misuse( $verb, "$option must be $expected, not '$options->{$name}'" )
            if !grep { $test->() } $options->{$name};
    }
    return;
}

sub _is_time {
    my ($text) = @_;
    return $text =~ /\A(?:\d+[.]?\d*|[.]\d+)(?:e[-+]?\d+)?\z/aix;
}

sub _operands {
    my ( $verb, $options, $words, $rest ) = @_;
    my @names = $verb eq 'work' ? splice @{$words} : shift @{$words} // shift @{$rest} // ();
    my @more  = ( @{$words}, @{$rest} );
    _misuse( $verb, "$verb needs a name" )                if !@names;
    _misuse( $verb, "$verb takes one name, and no more" ) if @more && $verb !~ /lock|send|work/x;
    _misuse( $verb, 'lock needs a command to run' ) if $verb eq 'lock' && !@more;
    _misuse( $verb, $NO_DASHES )                    if $verb eq 'work' && !@more;
    _misuse( $verb, 'move needs --to' )             if $verb eq 'move' && !defined $options->{to};
    return ( $verb eq 'work' ? \@names : @names, @more );
}

sub _misuse {
    my ( $verb, $problem ) = @_;
    my $topic = $OPTIONS_OF{ $verb // q{} } ? " $verb" : q{};
    die "$problem; see memqueue$topic --help\n";
}

1;

__END__

=head1 NAME

MemQueue::Command::Line - The grammar of memqueue's command line

=head1 DESCRIPTION

Internal to L<memqueue>.

=head2 parse

    my ( $verb, $options, $name, @more ) = parse(@ARGV);

Dies if the line is not one of the manual's forms. For C<work>, C<$name> is an array of names. With
B<--help> or B<--version> there is no name, and there may be no verb.

=cut
