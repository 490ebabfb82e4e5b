# The tarball could be uploaded as it is, and cpanm installs it, and a git URL, for a plain user.
use 5.014;
use strict;
use warnings;

use Cwd                qw(getcwd);
use ExtUtils::Manifest qw(manicopy maniread);
use File::Temp         ();
use lib                qw(t/lib xt/lib);
use Examples           qw(text_of);
use MemQueue;
use POSIX ();
use Test::CPAN::Changes;
use Test::CPAN::Meta::JSON;
use Test::Kwalitee qw(kwalitee_ok);
use Test::MinimumVersion;
use Test::More;
use Test::Pod;
use Test::Pod::Coverage;
use TestServer;

my $checkout = getcwd();
my $dir      = File::Temp->newdir( DIR => '/tmp' );
my $release  = "MemQueue-$MemQueue::VERSION";
my @user     = $> == 0 ? ( getpwnam 'nobody' )[ 2, 3 ] : ();

# Runs a shell command in a folder, as a user who is not root and sees nothing of this build.
sub succeeds {
    my ( $folder, $command, $expected ) = @_;
    my $pid = open( my $pipe, q{-|} ) // die "fork: $!\n";    ## no critic (RequireBriefOpen)
    if ( !$pid ) {
        local %ENV =
            ( PATH => $ENV{PATH}, HOME => "$dir", MEMQUEUE_SERVERS => $ENV{MEMQUEUE_SERVERS} );
        if (@user) {
            POSIX::setgid( $user[1] ) and POSIX::setuid( $user[0] ) or POSIX::_exit(1);
        }
        exec "cd $folder && ( $command ) 2>&1" or POSIX::_exit(1);
    }
    my $output = join q{}, readline $pipe;
    return ok( close($pipe) && $output =~ ( $expected // qr/\A/x ), $command )
        || diag $output =~ s/\A.*(?=^PERL_DL_NONLAZY)//msrx;    # from the tests on, if they ran
}

my @perl_files = grep { m{\Abin/|[.](?:p[lm]|pod|t)\z}x } keys %{ maniread() };
pod_file_ok($_) for all_pod_files(qw(lib bin));

# MemQueue::Worker's `run` is the body of `work`, which that page describes.
pod_coverage_ok( $_, { trustme => [ /::Worker/x ? qr/\Arun\z/x : () ] } ) for all_modules('lib');
is $_->VERSION, $MemQueue::VERSION, "the version of $_" for all_modules('lib');
changes_file_ok( 'Changes', { version => $MemQueue::VERSION } );
all_minimum_version_ok( '5.014', { paths => [qw(lib bin t examples Makefile.PL)], no_plan => 1 } );
is_deeply [ grep { text_of($_) =~ /[\s({](?:defined|length|ref|shift|-[a-z])[ ]+[?][ ]/x }
        @perl_files ], [],
    'no question mark follows a bare function, where Perl before 5.22 sees a pattern';
is_deeply [ ExtUtils::Manifest::filecheck(), ExtUtils::Manifest::manicheck() ], [],
    'MANIFEST is complete';

{
    local $ExtUtils::Manifest::Quiet   = 1;    ## no critic (ProhibitPackageVars)
    local $ExtUtils::Manifest::Verbose = 0;    ## no critic (ProhibitPackageVars)
    manicopy( maniread(), "$dir/source", 'cp' );
}
system( 'chown', '-R', "$user[0]:$user[1]", "$dir" ) == 0 or BAIL_OUT('chown') if @user;

my $server = TestServer->new;
local $ENV{MEMQUEUE_SERVERS} = $server->address;
succeeds "$dir/source",
    'git init -q && git add . && git -c user.name=test -c user.email= commit -qm test';
succeeds "$dir/source", 'perl Makefile.PL LIBS=-lnonexistent && test ! -e Makefile',
    qr/libmemcached-dev/x;
succeeds "$dir/source", 'perl Makefile.PL && make distcheck', qr/\A(?!.*(?:Not[ ]in|No[ ]such))/sx;
succeeds "$dir/source", "make dist && tar -xzf $release.tar.gz -C $dir";

chdir "$dir/$release" or BAIL_OUT("chdir: $!");
meta_spec_ok( 'META.json', 2 );
kwalitee_ok();
chdir $checkout or BAIL_OUT("chdir: $!");

# The tarball has all files of the git URL, so that one run of t/ speaks for both.
succeeds $dir, "HARNESS_OPTIONS=j4 cpanm -v -L $dir/tarball $dir/source/$release.tar.gz",
    qr/\A(?!.*[.][ ]skipped:).*^Result:[ ]PASS/msx;
succeeds $dir, "cpanm --notest --configure-args OPTIMIZE=-O0 -L $dir/git file://$dir/source/.git";
for my $kind (qw(tarball git)) {
    succeeds q{/},
        "export PERL5LIB=$dir/$kind/lib/perl5; $dir/$kind/bin/memqueue send q $kind"
        . q{ && perl -MMemQueue -e 'print MemQueue->new("q")->recv'}, qr/\A$kind\z/x;
}

done_testing;
