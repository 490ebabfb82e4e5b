package MemQueue::Lock;

use 5.014;
use strict;
use warnings;

use MemQueue ();

our $VERSION = '1.10';

sub new {
    my ( $class, $name, @arguments ) = @_;
    my $spec = { settings => MemQueue::Settings::parse(@arguments), name => $name };
    return _open( ref $class || $class, $spec );
}

sub _open {
    my ( $class, $spec ) = @_;
    $spec->{name} = q{} . ( $spec->{name} // q{} );
    $spec->{$_} //= $spec->{settings}{$_} for qw(limit renew ttl);
    $spec->{limit} //= 1;

    # Equal strings name one lock, and so do characters and their UTF-8. A cell's key is as given.
    if ( !$spec->{of_cell} ) {
        utf8::decode( $spec->{name} );
        utf8::encode( $spec->{name} );
    }
    my $self = bless {}, $class;
    _attach( $self, $spec );
    return $self;
}

# The lock methods of queues and cells end in a call to this, which so has their context.
sub _take {
    my ( $class, $spec, @pairs ) = @_;
    my %options = @pairs % 2 ? () : @pairs;
    for my $name ( grep { exists $options{$_} } qw(limit ttl) ) {
        $spec->{$name} = q{} . ( delete $options{$name} // q{} );
    }
    $spec->{renew} = delete $options{renew} ? 1 : 0 if exists $options{renew};
    my $self = _open( $class, $spec );
    _fail( $self, 'options must be name => value pairs' ) if @pairs % 2;
    _fail( $self, 'lock called in void context, where it would be released at once' )
        if !defined wantarray;
    return $self->acquire(%options) ? $self : undef;
}

sub synchronize {
    my ( $self, $code, @options ) = @_;
    _fail( $self, 'synchronize needs a code reference' ) if !MemQueue::Settings::is_code($code);
    my $guard = _is_acquired($self) ? undef : _guard($self);
    $self->acquire(@options) or _fail( $self, 'the lock is still busy; the wait ran out' );
    $guard //= _guard($self);
    _keep($self);

    my @result;
    if    (wantarray)           { @result = $code->() }
    elsif ( defined wantarray ) { $result[0] = $code->() }
    else                        { $code->() }

    if ( _is_acquired($self) && !$self->release ) {
        _fail( $self, 'the lock was lost while the code ran' );
    }
    return wantarray ? @result : $result[0];
}

1;

__END__

=head1 NAME

MemQueue::Lock - A lock on memcached, for processes on any host

=head1 SYNOPSIS

    use MemQueue::Lock;

    my $lock = MemQueue::Lock->new( 'reindex', '127.0.0.1:11211' );
    $lock->synchronize( sub { print "one at a time\n" }, wait => 10 );

=head1 DESCRIPTION

A lock has one holder at a time, or as many as its C<limit>. Inside L</synchronize>, or with
C<renew>, a holder keeps it for as long as its process runs. Otherwise it keeps it for C<ttl>
seconds. A lock that has run out is free at most 3 seconds later.

A lock is released when its object is destroyed, but only in the process and thread that acquired
it. In a child or a new thread the object is not held, and can compete like any other.

Busy, lost and down are three answers. L</acquire> is false when the lock is busy. L</release>,
L</extend> and L</held> are false when it is lost. Every method dies when the server cannot be
reached, with an error that ends in the lock's name. A lock lives on one server, and is never
granted on another.

L<MemQueue::Guide> has recipes for cron, and for at most N at once.

=head1 MAKING A LOCK

=head2 new

    my $lock = MemQueue::Lock->new( 'reindex', { ttl => 60, renew => 1 } );

A lock that is not held yet. The name has 1 to 250 bytes, less the namespace, and no space or
control character. Servers and options are those of L<MemQueue/new>. These three are the lock's own:

=over

=item ttl

For how long the lock is held (default 30). It must be above 0 and under 30 days.

=item renew

If true, the held lock is renewed in the background, whatever the program is busy with. C<ttl> is
then the time for which it outlives a holder that is killed, stopped or cut off. A holder that
merely hangs keeps it. The renewing thread runs no Perl and uses no signal, and works on a Perl
without threads.

=item limit

How many may hold the lock at once, from 1 (the default) to 1,000. Give all its users the same
limit, as the server does not store it. A user with a smaller one sees only that many of the places.
So C<< limit => 1 >> does not shut out a user with C<< limit => 2 >>.

=back

=head1 HOLDING IT

=head2 synchronize

    my $result = $lock->synchronize( sub { 6 * 7 }, wait => 5 );

Runs the sub under the lock, in the caller's context, and returns its result. The lock is renewed
for as long as the sub runs, and released however it ends. Dies if the wait runs out, or if the lock
was lost meanwhile.

=head2 acquire

    $lock->acquire( wait => 5 ) or print "busy\n";

True, or false if the lock is still busy after C<wait>. 0 tries once, and no C<wait> waits for ever.
Signal handlers run meanwhile. Dies if this object holds the lock already.

There is no order among waiters. But a holder that keeps one out for long pauses a few milliseconds
after each release, so that it gets in.

=head2 release

    $lock->release or print "it was not ours\n";

True if the lock was still ours. It never frees another holder's lock.

=head2 extend

    $lock->extend(60) or print "lost\n";

Makes the lock ours for that long from now (default: its C<ttl>). False if it is lost; it is not
taken again.

=head2 detach

    $lock->detach;

Leaves the lock held until its time runs out, past this object and process. It is no longer renewed.
Call L</extend> first to choose that time.

=head2 force_release

    $lock->force_release;

Frees the lock of all its holders, whoever they are. False if there was none.

=head1 LOOKING AT IT

=head2 held

    print "still ours\n" if $lock->held;

Asks the server whether this object holds the lock.

=head2 owner

    my $owner = $lock->owner;

A hash of the holder's C<host>, C<pid> and C<since> (a Unix time), or undef. Of several holders, it
is the one that came first.

=head2 waits

    my $count = $lock->waits;

How many times this object has found the lock busy.

=head1 WHAT A LOCK CANNOT PROMISE

A cache can lose a lock: by eviction when it is full, by C<flush_all>, or by a restart. And a holder
that is paused for longer than its C<ttl> wakes up without it. In each case a second process can
acquire the lock while the first still believes in it. The first is told only by its next call.

Where that would do harm, the guarded resource must check. Pass it the L</fence> with every write,
and have it refuse a number lower than the highest that it has seen. L<MemQueue::Cell> needs no
fence, as it writes only over the value that it read.

A lock can also be busy with no holder. That happens if a server that needs a login stalls during
C<acquire> or C<release>, or if the network fails just then. It lasts until the C<ttl> has run out.

=head2 fence

    my $number = $lock->fence;

A number greater than that of every holder that has let go before, or undef if the lock is not held.
No two holders get the same one, and no process gets a lower one than it has had.

If the server loses the count, it starts again from the time of day. A host whose clock is behind
can then give out lower numbers than before. That ends when a process that has had a higher one asks
for a fence.

=cut
