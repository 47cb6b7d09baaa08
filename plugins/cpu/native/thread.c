#include "thread.h"

#include <signal.h>

#define STACK_BYTES (8 << 20)

static unsigned forks;

static void count_fork(void) { forks++; }

int thread_init(void) { return pthread_atfork(NULL, NULL, count_fork); }

unsigned thread_fork_count(void) { return forks; }

bool thread_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    /* Signals are for Python's threads. Ours inherit a mask that blocks them all. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool started = pthread_create(thread, &attributes, function, argument) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
