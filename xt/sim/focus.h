/* The focus: words from the command line that narrow what a run draws by chance, so that it soon
 * reaches one rule of the protocol. A word names a kind of fault, or a circumstance, or the
 * commands that are to suffer the faults, as in "incr:_tail": a verb, and a part of the key. */
#ifndef SIM_FOCUS_H
#define SIM_FOCUS_H

#include "server.h"

/* `words` ends in NULL. */
void sim_set_focus(char *const *words);

bool sim_has_focus(void);
bool sim_focus_names(const char *word);
bool sim_focus_covers(const sim_command *command);

/* True if the focus names the circumstance, and else by chance. */
bool sim_draw(const char *circumstance, unsigned in_1000);

#endif
