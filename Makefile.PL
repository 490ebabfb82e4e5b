use 5.014;
use strict;
use warnings;

use Config;
use ExtUtils::MakeMaker;
use File::Temp qw(tempdir);

die "OS unsupported: MemQueue needs POSIX signals and fork\n"      if $^O eq 'MSWin32';
die "OS unsupported: MemQueue needs a Perl with 64-bit integers\n" if $Config{ivsize} < 8;

my ( $inc, $libs ) = find_libmemcached();
my @objects = map { s/[.]c\z/\$(OBJ_EXT)/rx } glob 'src/*/*.c xs/*.c';
my @headers = glob 'src/*/*.h xs/*.h';

WriteMakefile(
    NAME               => 'MemQueue',
    VERSION_FROM       => 'lib/MemQueue.pm',
    ABSTRACT_FROM      => 'lib/MemQueue.pm',
    AUTHOR             => 'The MemQueue authors',
    LICENSE            => 'perl_5',
    MIN_PERL_VERSION   => '5.014',
    EXE_FILES          => ['bin/memqueue'],
    CONFIGURE_REQUIRES => { 'ExtUtils::MakeMaker' => '6.57' },
    PREREQ_PM          => {
        map { $_ => 0 }
            qw(Carp Compress::Zlib Getopt::Long IO::Poll JSON::PP List::Util POSIX Pod::Usage Scalar::Util
            Storable Time::HiRes XSLoader)
    },
    BUILD_REQUIRES => { 'Test::More' => '0.98' },
    META_MERGE     => {
        'meta-spec' => { version   => 2 },
        no_index    => { directory => [qw(bench examples tools xt)] },
        keywords    => [qw(memcached queue lock mutex job)],
    },
    INC     => "-I. -Isrc -Ixs $inc",
    LIBS    => [$libs],
    CCFLAGS => "$Config{ccflags} -std=gnu11 -fvisibility=hidden",
    OBJECT  => "MemQueue\$(OBJ_EXT) @objects",
    depend  => { '$(OBJECT)' => "@headers", 'MemQueue.c' => join q{ }, glob 'xs/*.xsh' },
    clean   => { FILES       => "@objects" },

    # MakeMaker drops from LIBS what is outside the folders that this Perl knows.
    dynamic_lib => { OTHERLDFLAGS => "$libs -pthread" },
);

# INC= and LIBS= on the command line come first, then pkg-config, then the compiler's own paths.
sub find_libmemcached {
    my %given = map { /\A(INC|LIBS)=(.*)/sx } @ARGV;
    @ARGV = grep { !/\A(?:INC|LIBS)=/x } @ARGV;    ## no critic (RequireLocalizedPunctuationVars)
    my $include = $given{INC}  // output_of('pkg-config --cflags libmemcached') // q{};
    my $link    = $given{LIBS} // output_of('pkg-config --libs libmemcached')   // '-lmemcached';

    my $dir = tempdir( CLEANUP => 1 );
    open my $probe, '>', "$dir/probe.c" or die "Cannot write $dir/probe.c: $!\n";
    print {$probe} <<'C';
#include <libmemcached/memcached.h>
#if LIBMEMCACHED_VERSION_HEX < 0x01000018
#error libmemcached is too old
#endif
int main(void) { return memcached_create(0) == 0; }
C
    close $probe or die "Cannot write $dir/probe.c: $!\n";
    my $command =
        "$Config{cc} $Config{ccflags} $Config{cccdlflags} $include -o $dir/probe $dir/probe.c";
    return ( $include, $link ) if system("$command $Config{ldflags} $link") == 0;

    # Exiting with 0 and no Makefile tells CPAN clients that something outside Perl is missing.
    print {*STDERR} <<'TEXT';
MemQueue needs a C compiler and libmemcached 1.0.18 or later, with its headers. Install
    libmemcached-dev              on Debian and Ubuntu
    libmemcached-awesome-devel    on Fedora and RHEL
    libmemcached                  with Homebrew
or say where it is: perl Makefile.PL INC=-I/opt/include LIBS='-L/opt/lib -lmemcached'
TEXT
    exit 0;
}

sub output_of {
    my ($command) = @_;
    my $output = qx{$command 2>/dev/null};       ## no critic (ProhibitBacktickOperators)
    return $? == 0 ? $output =~ s/\s+\z//rx : undef;
}

# MakeMaker's own rule would leave the objects of src/ and xs/ in the top folder.
sub MY::const_cccmd {
    my ( $maker, @arguments ) = @_;
    return $maker->MM::const_cccmd(@arguments) =~ s/\s*\z/ -o \$@/rx;
}
