# Runs every example of the README and the reference pages. xt/guide.t has those of the guide.
use 5.014;
use strict;
use warnings;

use lib 't/lib', 'xt/lib';
use Examples qw(examples_of text_of);
use MemQueue;
use Test::More;
use TestKit qw(reap run_perl spawn);

my $server  = TestServer->new;
my $address = $server->address;
local $ENV{MEMQUEUE_SERVERS} = $address;
local $ENV{PATH}             = "blib/script:$ENV{PATH}";
local $ENV{PERL5LIB}         = join q{:}, @INC;

# What a method's example takes for granted.
my $PREAMBLE = <<'PERL';
use strict; use warnings; use MemQueue;
my $mq = MemQueue->new('manual');
$mq->send_many( 1 .. 3 );
my ( $job, $lock, $cell ) = ( $mq->reserve, MemQueue::Lock->new('manual'), $mq->cell('manual') );
PERL

# These are run by CI itself, and by xt/release.t.
my $ELSEWHERE = qr{\A(?:tools/|cpanm)}x;

# Returns what the code has printed.
sub perl_runs {
    my ( $path, $code, @messages_in_mail ) = @_;
    $server->ask('flush_all');
    MemQueue->new('mail')->send_many(@messages_in_mail);
    my $worker = $code =~ /->call[(]/x && spawn sub {
        MemQueue->new('sums')->work( sub { $_[0]->body->[0] + $_[0]->body->[1] }, max_jobs => 1 );
    };
    my ( $status, $output, $errors ) =
        run_perl( "$PREAMBLE\n{\n$code\n}" =~ s/127[.]0[.]0[.]1:11211/$address/grx, q{-} );
    reap $worker, 'KILL' if $worker;
    is "$status$errors", 0, "$path: " . ( $code =~ /(\S.*)/x )[0];
    return $output;
}

sub shell_runs {
    my ( $path, $line ) = @_;
    return is system( 'sh', '-c', "{ $line\n} >/dev/null" ), 0, "$path: $line";
}

my ( $synopsis, @methods ) = examples_of('lib/MemQueue.pm');
is perl_runs( 'the synopsis', $synopsis, 0, q{}, 'empty' ), "0\n\nempty\ndisk full\nnow\n",
    'which stops at no message';
perl_runs( 'lib/MemQueue.pm', $_ ) for @methods;

for my $path ( map { "lib/MemQueue/$_.pm" } qw(Cell Job Lock Worker) ) {
    my @examples = examples_of($path) or fail "$path has no example";
    perl_runs( $path, $_ ) for @examples;
}
shell_runs( 'bin/memqueue', $_ ) for map { /^[\$][ ](.*)/gmx } examples_of('bin/memqueue');

my $readme = text_of('README.md');
perl_runs( 'README.md', $_ ) for $readme =~ /^```perl\n(.*?)^```/gmsx;
shell_runs( 'README.md', $_ )
    for grep { !/$ELSEWHERE/x } map { split /\n/x } $readme =~ /^```sh\n(.*?)^```/gmsx;
ok -e, "README.md links to $_" for $readme =~ /\][(]([^)]+)[)]/gx;

my %path_of = map { s{\Alib/|[.]\w+\z}{}grx =~ s{/}{::}grx => $_ } 'lib/MemQueue.pm',
    glob 'lib/*/*.p*';
for my $path ( sort values %path_of ) {
    my $text = text_of($path);
    while ( $text =~ m{L<(?:[^|>]*[|])?([^/>]*)/([^>]+)>}gx ) {
        my ( $page, $section ) = ( $1, $2 );
        ok text_of( $page ? $path_of{$page} : $path ) =~ /^=head\d[ ]\Q$section\E$/mx,
            "$path links to $page/$section";
    }
}

done_testing;
