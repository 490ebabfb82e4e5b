# Runs every snippet of the README and the POD, and the examples.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use MemQueue;
use Test::More;
use TestKit qw(run_perl);

my $server  = TestServer->new;
my $address = $server->address;
local $ENV{MEMQUEUE_SERVERS} = $address;
local $ENV{PATH}             = "blib/script:$ENV{PATH}";
local $ENV{PERL5LIB}         = join q{:}, @INC;

# What a method's snippet takes for granted.
my $PREAMBLE = <<'PERL';
use strict; use warnings; use MemQueue;
my $mq = MemQueue->new('manual');
$mq->send_many( 1 .. 3 );
my ( $job, $lock, $cell ) = ( $mq->reserve, MemQueue::Lock->new('manual'), $mq->cell('manual') );
PERL

# These are run by CI itself, by xt/release.t, and by hand.
my $ELSEWHERE = qr{\A(?:tools/test|cpanm|perl[ ]Makefile[.]PL|bench/run)}x;

sub text_of {
    my ($path) = @_;
    open my $file, '<', $path or die "$path: $!\n";
    my $text = join q{}, readline $file;
    close $file or die "$path: $!\n";
    return $text =~ s/127[.]0[.]0[.]1:11211/$address/grx;
}

sub perl_runs {
    my ( $path, $code ) = @_;
    $server->ask('flush_all');
    my ( $status, undef, $errors ) = run_perl( "$PREAMBLE\n{\n$code\n}", q{-} );
    return is "$status$errors", 0, "$path: " . ( $code =~ /(\S.*)/x )[0];
}

sub shell_runs {
    my ( $path, $line ) = @_;
    return is system( 'sh', '-c', "{ $line\n} >/dev/null" ), 0, "$path: $line";
}

for my $path ( 'lib/MemQueue.pm', map { "lib/MemQueue/$_.pm" } qw(Cell Job Lock) ) {
    my ($pod) = text_of($path) =~ /^__END__$(.*)/msx;
    my @snippets = $pod =~ /\n\n((?:[ ]{4}.*\n+)+)/gx or fail "$path has no snippet";
    perl_runs( $path, $_ ) for @snippets;
}
shell_runs( 'bin/memqueue', $_ ) for text_of('bin/memqueue') =~ /^[ ]{4}\$[ ](.*)/gmx;

my $readme = text_of('README.md');
perl_runs( 'README.md', $_ ) for $readme =~ /^```perl\n(.*?)^```/gmsx;
shell_runs( 'README.md', $_ )
    for grep { !/$ELSEWHERE/x } map { split /\n/x } $readme =~ /^```sh\n(.*?)^```/gmsx;

done_testing;
