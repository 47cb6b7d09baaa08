/* One command, split among as many threads as its size repays. */
#pragma once

#include "crew.h"
#include "kernel.h"

#define MAX_TASKS 256

struct job {
    const struct kernel *kernel;
    struct command command;
    size_t lanes;

    /* Filled in by job_run. Task t's final rows start at row t * task_lanes. */
    int tasks;
    size_t task_lanes;
    size_t final_counts[MAX_TASKS];
};

/* With `always_split`, uses all of `max_threads` however little work there is. */
void job_run(struct job *, struct crew **, int max_threads, bool always_split);

size_t job_final_count(const struct job *);

/* Copies the tasks' final rows of one column next to each other. */
void job_collect(const struct job *, char *to, const char *from, size_t row_bytes);
