#include "crew.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "thread.h"

/* A helper waits this long before it sleeps, which is about what waking it would take. */
#define SPIN_NANOSECONDS 50000
#define MAX_HELPERS 1024

struct crew {
    unsigned forks_at_start;
    int helpers;
    pthread_t threads[MAX_HELPERS];
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool dismissed;

    /* Set before `unclaimed`, and not changed while any task is unfinished. */
    task_function *function;
    void *context;
    int count, shares;
    atomic_bool taken[MAX_TASKS];
    atomic_int unclaimed, unfinished;
    atomic_int arrived; /* helpers that have taken their number */
};

static long long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The right to one task, during which the crew's work stays as it is. */
static bool claim(struct crew *crew)
{
    int left = atomic_load(&crew->unclaimed);
    while (left > 0 && !atomic_compare_exchange_weak(&crew->unclaimed, &left, left - 1))
        ;
    return left > 0;
}

/* Each member starts on the same share of the tasks every time, so its cache has their memory. */
static void work(struct crew *crew, int member)
{
    while (claim(crew)) {
        int task = member % crew->shares * crew->count / crew->shares;
        while (atomic_load(&crew->taken[task]) || atomic_exchange(&crew->taken[task], true))
            task = (task + 1) % crew->count;
        crew->function(crew->context, task);
        atomic_fetch_sub(&crew->unfinished, 1);
    }
}

/* False when the crew is dismissed. */
static bool await_work(struct crew *crew)
{
    for (long long start = nanoseconds(); nanoseconds() - start < SPIN_NANOSECONDS;)
        if (atomic_load(&crew->unclaimed))
            return true;
    pthread_mutex_lock(&crew->lock);
    while (!atomic_load(&crew->unclaimed) && !crew->dismissed)
        pthread_cond_wait(&crew->wake, &crew->lock);
    bool staying = !crew->dismissed;
    pthread_mutex_unlock(&crew->lock);
    return staying;
}

static void *help(void *context)
{
    struct crew *crew = context;
    int member = ++crew->arrived;
    while (await_work(crew))
        work(crew, member);
    return NULL;
}

static struct crew *assemble(struct crew **slot)
{
    if (*slot && (*slot)->forks_at_start != thread_fork_count())
        crew_dismiss(slot);
    if (!*slot && (*slot = calloc(1, sizeof **slot))) {
        (*slot)->forks_at_start = thread_fork_count();
        pthread_mutex_init(&(*slot)->lock, NULL);
        pthread_cond_init(&(*slot)->wake, NULL);
    }
    return *slot;
}

void crew_run(struct crew **slot, int threads, task_function *function, void *context, int count)
{
    struct crew *crew = threads > 1 ? assemble(slot) : NULL;
    if (!crew) {
        for (int task = 0; task < count; task++)
            function(context, task);
        return;
    }
    while (crew->helpers < threads - 1 && crew->helpers < MAX_HELPERS &&
           thread_start(&crew->threads[crew->helpers], help, crew))
        crew->helpers++;

    crew->function = function;
    crew->context = context;
    crew->count = count;
    crew->shares = threads;
    for (int task = 0; task < count; task++)
        atomic_store_explicit(&crew->taken[task], false, memory_order_relaxed);
    atomic_store(&crew->unfinished, count);
    pthread_mutex_lock(&crew->lock);
    atomic_store(&crew->unclaimed, count);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);

    work(crew, 0);
    while (atomic_load(&crew->unfinished))
        sched_yield();
}

void crew_dismiss(struct crew **slot)
{
    struct crew *crew = *slot;
    /* A forked child has the memory but not the threads, and the lock may be held for good. */
    if (crew && crew->forks_at_start == thread_fork_count()) {
        pthread_mutex_lock(&crew->lock);
        crew->dismissed = true;
        pthread_mutex_unlock(&crew->lock);
        pthread_cond_broadcast(&crew->wake);
        for (int i = 0; i < crew->helpers; i++)
            pthread_join(crew->threads[i], NULL);
        pthread_cond_destroy(&crew->wake);
        pthread_mutex_destroy(&crew->lock);
    }
    free(crew);
    *slot = NULL;
}
