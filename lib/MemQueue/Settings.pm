package MemQueue::Settings;

use 5.014;
use strict;
use warnings;

use MemQueue::Report;

our $VERSION = '1.10';

my $DEFAULT_SERVER = '127.0.0.1:11211';
my $LARGEST        = 2**31 - 1;
my $LONGEST_WAIT   = 86_400;

my @DEFAULTS = (
    connect_timeout => 0.25,
    select_timeout  => 1,
    max_attempts    => 5,
    ttl             => 30,
    utf8            => 1,
);

# Each turns what the user gave into what the XS reads. Undef stands for the default, and so does
# 0 where it did in Cache::Memcached.
my %CONVERT = (
    compress_threshold => sub { _number( @_, $LARGEST ) },
    connect_timeout    => sub { _number( @_, $LONGEST_WAIT ) || undef },
    select_timeout     => sub { _number( @_, $LONGEST_WAIT ) || undef },
    max_attempts       => \&_count,
    max_messages       => \&_count,
    namespace          => sub { $_[1] ? "$_[1]" : undef },
    username           => sub { "$_[1]" },
    password           => sub { "$_[1]" },
    readonly           => sub { $_[1] ? 1 : 0 },
    utf8               => sub { $_[1] ? 1 : 0 },
    servers            => sub { $_[1] },
    ttl                => sub { "$_[1]" },
    limit              => sub { "$_[1]" },
    renew              => sub { $_[1] ? 1 : 0 },
    packed             => sub { $_[1] ? 1 : 0 },
    serializer         => \&_serializer,
    map {
        $_ => sub { undef }
    } qw(cb_connect_fail compress_enable debug no_rehash parser_class pref_ip stat_callback),
);

sub parse {
    my (@arguments) = @_;
    my $given       = ref $arguments[-1] eq 'HASH' ? pop @arguments : undef;
    my @servers     = _take_servers( \@arguments );
    my %settings    = @DEFAULTS;
    _add_options( \%settings, $given // {}, @arguments ) if $given || @arguments;

    if ( defined( my $list = $settings{servers} ) ) {
        @servers = ref $list eq 'ARRAY' ? @{$list} : $list;
    }
    $settings{servers} = [ map { _with_weight($_) } @servers ? @servers : _default_servers() ];
    _add_default_login( \%settings )
        if defined( $ENV{MEMQUEUE_USERNAME} // $ENV{MEMQUEUE_PASSWORD} );
    return \%settings;
}

sub _add_options {
    my ( $settings, $given, @pairs ) = @_;
    for my $name ( sort grep { !$CONVERT{$_} } keys %{$given} ) {
        MemQueue::Report::fail("unknown option '$name'");
    }
    my $options = @pairs ? { _known_pairs(@pairs), %{$given} } : $given;
    for my $name ( keys %{$options} ) {
        my $value = $options->{$name} // next;
        $settings->{$name} = $CONVERT{$name}->( $name, $value ) // next;
    }
    return;
}

# An empty username asks for no login, whatever the environment holds.
sub _add_default_login {
    my ($settings) = @_;
    return if defined $settings->{username} && $settings->{username} eq q{};
    $settings->{username} //= $ENV{MEMQUEUE_USERNAME};
    $settings->{password} //= $ENV{MEMQUEUE_PASSWORD};
    return;
}

# One array reference, or a list that ends where the options begin.
sub _take_servers {
    my ($arguments) = @_;
    return @{ shift @{$arguments} } if ref $arguments->[0] eq 'ARRAY';
    my @servers;
    while ( @{$arguments} && !( @{$arguments} > 1 && $CONVERT{ $arguments->[0] // q{} } ) ) {
        push @servers, shift @{$arguments};
    }
    return @servers;
}

sub _known_pairs {
    my (@pairs) = @_;
    my %known;
    while ( my ( $name, @value ) = splice @pairs, 0, 2 ) {
        $name //= q{};
        if ( @value && $CONVERT{$name} ) {
            $known{$name} = $value[0];
        }
        else {
            MemQueue::Report::caution(
                @value
                ? "unknown option '$name' is ignored"
                : "'$name' is ignored: after the servers' array come name => value pairs"
            );
        }
    }
    return %known;
}

sub _default_servers {
    my $list = $ENV{MEMQUEUE_SERVERS} // q{};
    return $list =~ /[^\s,]/x ? $list : $DEFAULT_SERVER;
}

sub _with_weight {
    my ($server) = @_;

    # One plain address is the usual case, and a web request may bring it each time.
    return ( $server, 1 ) if !ref $server && length $server && $server !~ /[\s,]/x;

    my ( $addresses, $weight ) = ref $server eq 'ARRAY' ? @{$server} : ($server);
    my @addresses = grep { length } split /\s*,\s*/x, ( $addresses // q{} ) =~ s/\A\s+|\s+\z//grx;
    MemQueue::Report::fail('bad server: it is empty or undef') if !@addresses;
    return map { ( $_, int _number( "the weight of $_", $weight // 1, $LARGEST ) ) } @addresses;
}

sub _number {
    my ( $name, $value, $most ) = @_;
    my $text = "$value" || 0;
    return 0 + $text
        if $text =~ /\A\s*(?:\d+[.]?\d*|[.]\d+)(?:e[-+]?\d+)?\s*\z/aix && $text <= $most;
    return MemQueue::Report::fail("$name must be a number from 0 to $most, not '$text'");
}

sub _count {
    my ( $name, $value ) = @_;
    my $text = "$value";
    return 0 + $text if $text =~ /\A\s*\d{1,15}\s*\z/ax && $text > 0;
    return MemQueue::Report::fail("$name must be a whole number above 0, not '$text'");
}

sub _serializer {
    my ( $name, $value ) = @_;
    return 'json' if !ref $value && $value eq 'json';
    if ( ref $value ne 'ARRAY' || @{$value} != 2 || grep { !is_code($_) } @{$value} ) {
        MemQueue::Report::fail("$name must be 'json' or an array of two code references");
    }
    return [ @{$value} ];
}

sub is_code {
    my ($code) = @_;
    return 1 if ref $code eq 'CODE';
    require Scalar::Util;
    return ( Scalar::Util::reftype($code) // q{} ) eq 'CODE'
        || Scalar::Util::blessed($code) && $code->can('(&{}');
}

1;

__END__

=head1 NAME

MemQueue::Settings - The shapes that arguments come in

=head1 DESCRIPTION

Internal to L<MemQueue>.

=head2 is_code

    my $can_be_called = is_code($code);

=head2 parse

    my $settings = parse( @servers, \%options );

A constructor's servers and options as one hash of plain values, with C<servers> as a flat list of
addresses and weights. Objects keep that hash, so that a new thread can reach the same servers.

=cut
