/* Handing a queue over from one list of servers to another, which is allowed while it is empty.
 *
 * A client sees only its own servers. So one with a shorter list can take a queue for empty that is
 * not. The clients of the longer list then take it back, with what was left on their other servers.
 */
#ifndef MQ_HANDOVER_H
#define MQ_HANDOVER_H

#include "store/repair.h"
#include "store/signposts.h"

/* For signposts of another list, and the counters that were read with them. MQ_ERROR if the queue
 * is in use there, and MQ_NONE if it is empty and may stay there. MQ_AGAIN asks for another look,
 * which as a rule finds the queue taken over. */
mq_status mq_handover(mq_repair *repair, const mq_signposts *signposts, const mq_counters *seen,
                      bool to_send);

#endif
