package MemQueue::Codec;

use 5.014;
use strict;
use warnings;

use MemQueue::Report;

our $VERSION = '1.10';

our @CARP_NOT = qw(JSON::PP MemQueue::Cell);

my $INFLATED_MB  = 64;                     # a megabyte of gzip can stand for a gigabyte
my $INFLATED_MAX = $INFLATED_MB * 2**20;
my $WORTHWHILE   = 0.8;                    # of the size, as in Cache::Memcached

# Up to here, speed counts most. Beyond, size may decide whether a message fits memcached's 1 MB.
my $FAST_MAX = 1_000_000;

# Making a zlib stream costs more than a message does, so one of each kind waits here. It is taken
# out while in use, in case a signal handler dies or needs one too. A stream cannot be copied to a
# new thread, and this object keeps Perl from trying.
my $idle = bless {}, __PACKAGE__;
sub CLONE_SKIP { return 1 }
sub CLONE      { $idle = bless {}, __PACKAGE__; return }

sub load {
    my ($module) = @_;
    local ( $@, $! ) = ( undef, 0 );
    return require( $module =~ s{::}{/}grx . '.pm' );    ## no critic (RequireBarewordIncludes)
}

sub _json {
    return state $json = JSON::PP->new->utf8->allow_nonref->convert_blessed;
}

# JSON::PP writes infinities, NaN and characters outside Unicode, and then refuses to read them.
# The words for those numbers are looked for outside of strings.
sub to_json {
    my ($message) = @_;
    my $text = _json()->encode($message);
    MemQueue::Report::fail('the message stands for undef in JSON') if $text eq 'null';
    if ( $text =~ /\xed[\xa0-\xbf] | \xf4[\x90-\xbf] | [\xf5-\xff]/x ) {
        MemQueue::Report::fail('JSON cannot hold a surrogate, or a character beyond Unicode');
    }
    if ( $text =~ /inf|nan/ix && $text =~ s/\\.//grx =~ s/"[^"]*"//grx =~ /inf|nan/ix ) {
        MemQueue::Report::fail('JSON cannot hold a number that is infinite or NaN');
    }
    return $text;
}

sub from_json {
    my ($text) = @_;
    return _json()->decode($text);
}

sub _stream {
    my ( $class,  @options ) = @_;
    my ( $stream, $status )  = "Compress::Raw::Zlib::$class"->new(
        WindowBits   => Compress::Raw::Zlib::WANT_GZIP(),
        AppendOutput => 1,
        Bufsize      => 2**15,
        @options
    );
    return $stream // die "zlib cannot start: $status\n";
}

sub compress {
    my ($bytes) = @_;
    return if length $bytes > $INFLATED_MAX;
    my $level  = length $bytes > $FAST_MAX ? 9 : 1;
    my $stream = delete $idle->{$level} // _stream( 'Deflate', Level => $level, MemLevel => 8 );
    my $gzip   = q{};
    return if $stream->deflate( $bytes, $gzip ) != 0 || $stream->flush($gzip) != 0;
    $stream->deflateReset;
    $idle->{$level} = $stream;
    return length $gzip < $WORTHWHILE * length $bytes ? $gzip : undef;
}

# Each call of `inflate` yields at most one buffer's worth.
sub decompress {
    my ($gzip) = @_;
    my $stream = delete $idle->{inflate} // _stream( 'Inflate', LimitOutput => 1 );
    my $bytes  = \( my $buffer = q{} );
    my ( $status, $before );
    do {
        $before = length ${$bytes};
        $status = $stream->inflate( $gzip, $bytes );
        die "it inflates to more than $INFLATED_MB MB\n" if length ${$bytes} > $INFLATED_MAX;
    } while ( $status != Compress::Raw::Zlib::Z_STREAM_END() && length ${$bytes} > $before );
    return if $status != Compress::Raw::Zlib::Z_STREAM_END();
    $stream->inflateReset;
    $idle->{inflate} = $stream;
    return ${$bytes};
}

1;

__END__

=head1 NAME

MemQueue::Codec - The steps of encoding a message that need Perl modules

=head1 DESCRIPTION

Internal to L<MemQueue>. The XS has each module loaded when a message first needs it.

=head2 compress

The bytes in gzip's format, which L<Cache::Memcached> reads. Undef if that saves no more than a
fifth, or if L</decompress> would refuse the result.

=head2 decompress

The bytes, or undef if they are broken. Dies as soon as they pass 64 MB.

=head2 from_json, to_json

The two halves of the C<json> serializer. The text is UTF-8. C<to_json> dies on what
C<from_json> could not read.

=head2 load

Loads a module, and leaves C<$@> and C<$!> as they were.

=cut
