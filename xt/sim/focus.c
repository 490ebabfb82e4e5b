#include "focus.h"

#include <string.h>

static char *const *focus;

void sim_set_focus(char *const *words) {
    focus = words;
}

bool sim_has_focus(void) {
    return focus[0] != NULL;
}

bool sim_focus_names(const char *word) {
    for (char *const *each = focus; *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

bool sim_focus_covers(const sim_command *command) {
    const char *verb = sim_verb_name(command->verb);
    char key[sizeof command->key.bytes + 1];
    memcpy(key, command->key.bytes, command->key.length);
    key[command->key.length] = '\0';
    for (char *const *each = focus; *each; each++)
        if (strncmp(*each, verb, strlen(verb)) == 0 && (*each)[strlen(verb)] == ':' &&
            strstr(key, *each + strlen(verb) + 1))
            return true;
    return false;
}

bool sim_draw(const char *circumstance, unsigned in_1000) {
    return sim_chance(in_1000) || sim_focus_names(circumstance);
}
