/* A thread that runs one function at a time while its caller goes on. */
#pragma once

#include <stdbool.h>

struct errand;

enum errand_state { ERRAND_DONE, ERRAND_RUNNING, ERRAND_LOST /* to a fork */ };

/* Starts the function, or runs it here if there can be no thread. The last one must be done.
 * `*errand` starts as NULL. */
void errand_start(struct errand **errand, void (*function)(void *), void *context);

/* Waits for at most `seconds`, and never for more than a day. */
enum errand_state errand_await(struct errand *, double seconds);

/* Waits for the function, and ends the thread. */
void errand_dismiss(struct errand **errand);
