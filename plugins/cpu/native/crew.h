/* Threads that help their caller through numbered tasks. They never touch Python. */
#pragma once

#include <stddef.h>

#define MAX_TASKS 256
/* A helper waits this long before it sleeps, which is about what waking it would take. */
#define CREW_SPIN_NANOSECONDS 50000

struct crew;

typedef void task_function(void *context, int task);

/* Runs tasks 0 to count - 1, at most MAX_TASKS, on the caller and up to `threads` - 1 helpers, and
 * returns when all are done. Helpers start on first need, also after a fork; if they cannot, the
 * caller does it all. `*crew` starts as NULL, and `stack_bytes` is the same in every call. */
void crew_run(struct crew **crew, int threads, size_t stack_bytes, task_function *, void *context,
              int count);

/* Ends the helpers and waits for them. */
void crew_dismiss(struct crew **crew);
