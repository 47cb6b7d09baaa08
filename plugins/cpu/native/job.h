/* One command, split among as many threads as its size repays. */
#pragma once

#include <stdatomic.h>

#include "actions.h"
#include "crew.h"
#include "errand.h"
#include "kernel.h"
#include "stamps.h"
#include "thread.h"

/* The threads that one batch's jobs may use. */
struct staff {
    int max_threads;
    int always_split; /* uses all of `max_threads`, however little work there is */
    size_t stack_bytes;
    long long ended_at; /* when the last job did that was large enough to share */
    struct crew *crew;
    struct errand *errand;
};

struct job {
    struct staff *staff;
    const struct kernel *kernel;
    const struct stamping *const *stampings; /* up to a NULL */
    struct command command;
    size_t lanes;
    atomic_bool stopped; /* no further task begins */

    /* If it is given, job_run's caller asks this now and then whether to stop. */
    bool (*should_stop)(void);
    pthread_t caller;
    long long asked_at;

    /* `tasks` is 0 until the job first runs. Task t's final rows start at row t * task_lanes. */
    int tasks;
    size_t task_lanes;
    size_t final_counts[MAX_TASKS];
};

static inline bool is_step(long op) { return op == OP_STEP || op == OP_STEP_THEN_RESET; }

/* Whether this thread can run jobs: it has the stack for them, or there is an errand that has. */
static inline bool staff_is_ready(struct staff *staff)
{
    return thread_has_stack(staff->stack_bytes) || errand_hire(&staff->errand, staff->stack_bytes);
}

/* Runs the tasks that are not finished. Given actions, it first narrows them. If one fails,
 * it runs nothing and returns false. */
bool job_run(struct job *, const struct actions *);

/* Runs it as the staff's errand, or here and now if waking a thread would cost more. */
void job_start(struct job *);

size_t job_final_count(const struct job *);

/* Copies the tasks' final rows of one column next to each other. */
void job_collect(const struct job *, char *to, const char *from, size_t row_bytes);
