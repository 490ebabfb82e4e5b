/* Perl values as texts, times, counts and named options. Each function croaks on a bad value,
 * and `name` is what its error calls that value. */
#ifndef MQX_ARGUMENTS_H
#define MQX_ARGUMENTS_H

#include "glue.h"
#include "base/item.h"

#include <stdbool.h>

/* Keeps arguments alive until the caller's statement ends. Perl's stack holds no references, so
 * the code behind a tied or overloaded argument could otherwise free the others. */
void mqx_pin(pTHX_ SV *const *arguments, SSize_t count);

/* Warns if there are more than `wanted` arguments, for the methods whose 2009 form ignored them. */
void mqx_ignore_arguments(pTHX_ const char *method, SV *const *arguments, SSize_t count,
                          SSize_t wanted);

/* Characters come out as UTF-8, and undef as nothing. */
mq_text mqx_text(pTHX_ SV *value);

/* Seconds. A wait is 0 or more, and may be infinite. A delay is 0 or more and a ttl is above 0;
 * both must fit memcached's expiry times. */
double mqx_wait(pTHX_ SV *value, const char *name);
double mqx_delay(pTHX_ SV *value, const char *name);
double mqx_ttl(pTHX_ SV *value, const char *name);

/* A whole number, 0 or more. */
uint64_t mqx_count(pTHX_ SV *value, const char *name);

/* One row of a method's table of options. `read` converts the value and stores it at `target`,
 * which keeps its default if the option is not given. */
typedef void mqx_option_reader(pTHX_ SV *value, const char *name, void *target);
typedef struct {
    const char *name;
    mqx_option_reader *read;
    void *target;
} mqx_option;

mqx_option_reader mqx_read_wait;  /* into a double */
mqx_option_reader mqx_read_delay; /* into a double */
mqx_option_reader mqx_read_ttl;   /* into a double */
mqx_option_reader mqx_read_count; /* into a uint64_t */
mqx_option_reader mqx_read_text;  /* into an mq_text, whose bytes are mortal */

/* Reads the `name => value` pairs in ST(from) to ST(items - 1). */
void mqx_read_options(pTHX_ SSize_t ax, SSize_t from, SSize_t items, const mqx_option *options,
                      size_t count);

/* The same inside an XSUB, with the rows as arguments:
 *     MQX_OPTIONS(1, {"wait", mqx_read_wait, &wait}, {"ttl", mqx_read_ttl, &ttl}); */
#define MQX_OPTIONS(from, ...)                                                                     \
    STMT_START {                                                                                   \
        const mqx_option table[] = {__VA_ARGS__};                                                  \
        mqx_read_options(aTHX_ ax, (from), items, table, sizeof table / sizeof *table);            \
    }                                                                                              \
    STMT_END

#endif
