#include "crew.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "thread.h"

#define MAX_HELPERS 1024

struct crew {
    unsigned forks_at_start;
    int helpers;
    pthread_t threads[MAX_HELPERS];
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_cond_t recall; /* for helpers that an earlier job needed, and the latest did not */
    bool dismissed;

    /* Set before `unclaimed`, and not changed while any task is unfinished. */
    task_function *function;
    void *context;
    int count;
    atomic_int shares;
    atomic_bool taken[MAX_TASKS];
    atomic_int unclaimed, unfinished;
    atomic_int arrived; /* helpers that have taken their number */
};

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

static bool is_wanted(struct crew *crew, int member) { return member < crew->shares; }

/* False when the crew is dismissed. */
static bool await_work(struct crew *crew, int member)
{
    long long deadline = thread_nanoseconds() + CREW_SPIN_NANOSECONDS;
    while (is_wanted(crew, member) && thread_nanoseconds() < deadline)
        if (atomic_load(&crew->unclaimed))
            return true;
    pthread_mutex_lock(&crew->lock);
    while (!(is_wanted(crew, member) && atomic_load(&crew->unclaimed)) && !crew->dismissed)
        pthread_cond_wait(is_wanted(crew, member) ? &crew->wake : &crew->recall, &crew->lock);
    bool staying = !crew->dismissed;
    pthread_mutex_unlock(&crew->lock);
    return staying;
}

static void *help(void *context)
{
    struct crew *crew = context;
    int member = ++crew->arrived;
    while (await_work(crew, member))
        work(crew, member);
    return NULL;
}

static struct crew *assemble(struct crew **slot)
{
    if (*slot && (*slot)->forks_at_start != thread_fork_count)
        crew_dismiss(slot);
    if (!*slot && (*slot = calloc(1, sizeof **slot))) {
        (*slot)->forks_at_start = thread_fork_count;
        pthread_mutex_init(&(*slot)->lock, NULL);
        pthread_cond_init(&(*slot)->wake, NULL);
        pthread_cond_init(&(*slot)->recall, NULL);
    }
    return *slot;
}

void crew_run(struct crew **slot, int threads, size_t stack_bytes, task_function *function,
              void *context, int count)
{
    struct crew *crew = threads > 1 ? assemble(slot) : NULL;
    if (!crew) {
        for (int task = 0; task < count; task++)
            function(context, task);
        return;
    }
    while (crew->helpers < threads - 1 && crew->helpers < MAX_HELPERS &&
           thread_start(&crew->threads[crew->helpers], stack_bytes, help, crew))
        crew->helpers++;

    crew->function = function;
    crew->context = context;
    crew->count = count;
    bool grew = threads > crew->shares;
    atomic_store_explicit(&crew->shares, threads, memory_order_relaxed);
    for (int task = 0; task < count; task++)
        atomic_store_explicit(&crew->taken[task], false, memory_order_relaxed);
    atomic_store(&crew->unfinished, count);
    pthread_mutex_lock(&crew->lock);
    atomic_store(&crew->unclaimed, count);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);
    if (grew)
        pthread_cond_broadcast(&crew->recall);

    work(crew, 0);
    while (atomic_load(&crew->unfinished))
        sched_yield();
}

void crew_dismiss(struct crew **slot)
{
    struct crew *crew = *slot;
    /* A forked child has the memory but not the threads, and the lock may be held for good. */
    if (crew && crew->forks_at_start == thread_fork_count) {
        pthread_mutex_lock(&crew->lock);
        crew->dismissed = true;
        pthread_mutex_unlock(&crew->lock);
        pthread_cond_broadcast(&crew->wake);
        pthread_cond_broadcast(&crew->recall);
        for (int i = 0; i < crew->helpers; i++)
            pthread_join(crew->threads[i], NULL);
        pthread_cond_destroy(&crew->wake);
        pthread_cond_destroy(&crew->recall);
        pthread_mutex_destroy(&crew->lock);
    }
    free(crew);
    *slot = NULL;
}
