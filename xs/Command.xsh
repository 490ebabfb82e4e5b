MODULE = MemQueue    PACKAGE = MemQueue::Command::Output

#include <sys/ioctl.h>
#ifdef I_SYS_FILIO
#include <sys/filio.h>
#endif

int
_bytes_in_pipe(int descriptor)
  CODE:
    /* Linux answers at the writing end too, even after the reader has left. Others say 0. */
    if (ioctl(descriptor, FIONREAD, &RETVAL) != 0)
        RETVAL = 0;
  OUTPUT:
    RETVAL
