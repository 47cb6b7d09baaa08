/* The threads of one job. They are not Python's, which cannot start once it has begun to exit,
 * hold that exit up, and have whatever stack `threading.stack_size` last asked for. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#define PUBLIC __attribute__((visibility("default")))
#define USUAL_STACK (8 << 20)

struct team {
    int (*work)(void *job); /* false if there was no memory */
    void *job;
    pthread_mutex_t lock;
    pthread_cond_t finishing;
    int started, finished;
    bool failed;
    pthread_t threads[];
};

static void *serve(void *argument)
{
    struct team *team = argument;
    const bool failed = !team->work(team->job);
    pthread_mutex_lock(&team->lock);
    team->failed |= failed;
    team->finished++;
    pthread_cond_signal(&team->finishing);
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

/* Starts up to `count` threads, any one of which would do the whole job. */
PUBLIC void team_start(struct team **slot, int (*work)(void *), void *job, int count,
                       int stack_mebibytes)
{
    struct team *team = *slot = malloc(sizeof *team + count * sizeof(pthread_t));
    if (!team)
        return;
    *team = (struct team){work, job, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, USUAL_STACK + ((size_t)stack_mebibytes << 20));
    sigset_t all, before; /* signals are for Python's threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (team->started < count &&
           !pthread_create(&team->threads[team->started], &attributes, serve, team))
        team->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

/* Whether all have finished, after waiting that long at most. */
PUBLIC int team_wait(struct team *team, int milliseconds)
{
    if (!team)
        return true;
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    const long long nanoseconds = end.tv_nsec + milliseconds * 1000000LL;
    end.tv_sec += nanoseconds / 1000000000, end.tv_nsec = nanoseconds % 1000000000;
    pthread_mutex_lock(&team->lock);
    while (team->finished < team->started &&
           !pthread_cond_timedwait(&team->finishing, &team->lock, &end))
        continue;
    const bool is_over = team->finished == team->started;
    pthread_mutex_unlock(&team->lock);
    return is_over;
}

/* Stops the threads and frees the team. False if it lacked the memory for its work. */
PUBLIC int team_end(struct team *team, int32_t *stopped)
{
    if (!team)
        return false;
    __atomic_store_n(stopped, true, __ATOMIC_RELAXED);
    for (int i = 0; i < team->started; i++)
        pthread_join(team->threads[i], NULL);
    const bool has_worked = team->started && !team->failed;
    pthread_cond_destroy(&team->finishing);
    pthread_mutex_destroy(&team->lock);
    free(team);
    return has_worked;
}
