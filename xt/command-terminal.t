# memqueue lock at a terminal, typed into an interactive shell that script(1) runs.
use 5.014;
use strict;
use warnings;

use lib 't/lib';
use File::Temp ();
use IO::Select;
use IPC::Open2 qw(open2);
use MemQueue;
use Test::More;
use TestServer;

my $server = TestServer->new;
my $home   = File::Temp->newdir;
local @ENV{qw(MEMQUEUE_SERVERS PATH PERL5LIB HOME TERM PS1 SHELL)} = (
    $server->address, "blib/script:$ENV{PATH}", join( q{:}, @INC ),
    "$home", 'dumb', 'ready> ', '/bin/sh'
);
local @SIG{qw(INT QUIT TSTP)} = ('DEFAULT') x 3;
my $pid = open2(
    my $screen, my $keys,
    qw(script -q -c),
    q{PS1='ready> ' exec bash --norc -i}, '/dev/null'
);

# Tests that these keys make the screen show that text.
sub shows {
    my ( $typed, $expected, $name ) = @_;
    syswrite $keys, $typed;
    my $shown = q{};
    while ( $shown !~ $expected && IO::Select->new($screen)->can_read(10) ) {
        sysread $screen, $shown, 1, length $shown or last;
    }
    return like $shown, $expected, $name;
}

# What these print differs from what is typed, which the terminal shows too.
my $ASK    = q{sh -c 'echo ask$?; read x </dev/tty; echo got-$x'};
my $PROMPT = qr/ready>[ ]/x;

shows q{},                                $PROMPT,                'a shell';
shows "memqueue lock l $ASK\n",           qr/ask0/x,              'starts a command';
shows "one\n",                            qr/got-one.*$PROMPT/sx, 'that reads the terminal';
shows ": | memqueue lock l $ASK | cat\n", qr/ask0/x,              'in a pipeline';
shows "two\n",                            qr/got-two.*$PROMPT/sx, 'too';

shows "memqueue lock l $ASK\n", qr/ask0/x,                'a command';
shows "\cZ",                    qr/Stopped.*$PROMPT/sx,   'is suspended by ^Z';
shows "fg\n",                   qr/memqueue/x,            'and brought back';
shows "three\n",                qr/got-three.*$PROMPT/sx, 'with the terminal';

shows "set -b; memqueue lock l $ASK &\n", qr/Stopped/x,
    'one in the background is stopped by its read';
shows "fg\n",   qr/fg.*memqueue/sx,      'and in the foreground';
shows "four\n", qr/got-four.*$PROMPT/sx, 'goes on';

shows qq{sh -c 'memqueue lock l "\$@"; read y; echo then-\$y' sh $ASK\n}, qr/ask0/x, 'a script';
shows "five\nsix\n", qr/got-five.*then-six.*$PROMPT/sx, 'gets the terminal back';

shows qq{sh -c 'while :; do memqueue lock l "\$@"; done' sh $ASK\n}, qr/ask0/x, 'a loop';
shows "\cC",                                                         $PROMPT,   'ends by ^C';
ok + MemQueue::Lock->new('l')->acquire( wait => 10 ), 'and leaves the lock free';

syswrite $keys, "exit\n";
close $keys or die "close: $!\n";
waitpid $pid, 0;

done_testing;
