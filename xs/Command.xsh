MODULE = MemQueue    PACKAGE = MemQueue::Command::Common

#include "base/system.h"

#include <poll.h>
#include <sys/ioctl.h>
#ifdef I_SYS_FILIO
#include <sys/filio.h>
#endif
#ifdef __linux__
#include <sys/prctl.h>
#define MQX_ADOPT_ORPHANS() prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L)
#else
#define MQX_ADOPT_ORPHANS() NOOP
#endif

void
adopt_orphans()
  CODE:
    MQX_ADOPT_ORPHANS();

int
unread_output()
  CODE:
    if (ioctl(STDOUT_FILENO, FIONREAD, &RETVAL) != 0)
        RETVAL = 0;
  OUTPUT:
    RETVAL

NV
now()
  CODE:
    RETVAL = mq_now();
  OUTPUT:
    RETVAL

const char *
output_state(NV patience)
  CODE:
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    const bool is_ready = poll(&output, 1, (int)(patience * 1000)) > 0;
    RETVAL = !is_ready ? "full" : output.revents & (POLLERR | POLLHUP) ? "closed" : "open";
  OUTPUT:
    RETVAL

MODULE = MemQueue    PACKAGE = MemQueue

void
_borrow_ahead(mqx_queue *self, UV count)
  CODE:
    /* A later _borrow_many finds them ready, and is the one to report a failure. */
    (void)mqx_receive(aTHX_ self, count, 0);
