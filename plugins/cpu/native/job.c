#include "job.h"

#include <string.h>

/* Vector operations that repay a thread which is awake: some 5 microseconds' worth. */
#define WORK_PER_THREAD 30000
/* What it costs to share a job at all, and what the caller does while sleeping threads wake. */
#define SHARING_WORK 60000
#define WAKING_WORK 300000
/* What a vector's actions, rewards and flags take, in the same units. */
#define SEQUENCER_COST 60
#define STAMPED_BYTES 8 /* in the time of one operation */
/* More tasks than threads, so that a thread that starts late takes fewer. */
#define TASKS_PER_THREAD 16
/* A long job has a further task for each 5 milliseconds or so, so that it can be stopped. */
#define WORK_PER_TASK 30000000
#define ASK_EVERY_SECONDS 0.1
#define UNFINISHED SIZE_MAX /* a task's count of final rows, until it has run */

static size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static size_t work(const struct job *job)
{
    uint32_t ticks = 0;
    if (is_step(job->command.op))
        memcpy(&ticks, (const char *)job->command.settings + job->kernel->frame_skip_offset, 4);
    size_t per_vector = (size_t)ticks * job->kernel->tick_cost + job->kernel->other_cost;
    size_t per_lane = 0;
    for (const struct stamping *const *how = job->stampings; *how; how++)
        per_lane += (*how)->row_bytes / STAMPED_BYTES;
    return job->lanes / job->kernel->vector_lanes * (per_vector + SEQUENCER_COST) +
           job->lanes * per_lane;
}

/* The first call only starts the clock, so a short job never asks. */
static void ask_whether_to_stop(struct job *job)
{
    if (!job->should_stop || job->stopped || !pthread_equal(pthread_self(), job->caller))
        return;
    long long now = thread_nanoseconds();
    if (job->asked_at && now - job->asked_at < ASK_EVERY_SECONDS * 1e9)
        return;
    if (job->asked_at && job->should_stop())
        job->stopped = true;
    job->asked_at = now;
}

static void run_task(void *context, int task)
{
    struct job *job = context;
    if (job->stopped || job->final_counts[task] != UNFINISHED)
        return;
    size_t begin = task * job->task_lanes, end = smaller(begin + job->task_lanes, job->lanes);
    const size_t finals = job->kernel->run(&job->command, begin, end);
    for (const struct stamping *const *how = job->stampings; *how; how++)
        if (job->command.op != OP_SEED) {
            stamp(*how, job->command.columns, begin, end);
            stamp(*how, job->command.final_columns, begin, begin + finals);
        }
    job->final_counts[task] = finals;
    if (job->tasks > 1)
        ask_whether_to_stop(job);
}

struct check {
    const struct job *job;
    const struct actions *actions;
    atomic_bool failed;
};

static void check_task(void *context, int task)
{
    struct check *check = context;
    const struct job *job = check->job;
    const struct actions *actions = check->actions;
    size_t begin = task * job->task_lanes, end = smaller(begin + job->task_lanes, job->lanes);
    if (!actions->narrow(actions, begin * actions->per_lane, end * actions->per_lane))
        check->failed = true;
}

static void split(struct job *job, size_t threads, size_t total)
{
    size_t wanted = (threads > 1 ? threads * TASKS_PER_THREAD : 1) + total / WORK_PER_TASK;
    job->task_lanes = divide_up(job->lanes, smaller(wanted, MAX_TASKS) * BLOCK_LANES) * BLOCK_LANES;
    job->tasks = divide_up(job->lanes, job->task_lanes);
    job->final_counts[0] = UNFINISHED; /* apart, since the loop is a call that a small batch feels */
    for (int task = 1; task < job->tasks; task++)
        job->final_counts[task] = UNFINISHED;
}

/* How many threads that much work keeps busy. They are awake if jobs follow each other closely. */
static size_t repaid(const struct staff *staff, size_t total)
{
    const bool awake = thread_nanoseconds() - staff->ended_at < CREW_SPIN_NANOSECONDS;
    return (total - smaller(total, awake ? SHARING_WORK : WAKING_WORK)) / WORK_PER_THREAD;
}

static bool run_on(struct job *job, size_t max_threads, const struct actions *actions)
{
    struct staff *staff = job->staff;
    const size_t total = work(job);
    const bool may_share = total >= SHARING_WORK + 2 * WORK_PER_THREAD; /* or it reads no clock */
    size_t threads = max_threads;
    if (!staff->always_split)
        threads = may_share ? smaller(threads, repaid(staff, total)) : 1;
    if (!job->tasks)
        split(job, threads, total);
    threads = smaller(threads, job->tasks);
    struct check check = {job, actions, false};
    if (actions)
        crew_run(&staff->crew, threads, staff->stack_bytes, check_task, &check, job->tasks);
    if (!check.failed)
        crew_run(&staff->crew, threads, staff->stack_bytes, run_task, job, job->tasks);
    if (may_share)
        staff->ended_at = thread_nanoseconds();
    return !check.failed;
}

/* A call of job_run that the errand makes for a thread with too little stack. */
struct call {
    struct job *job;
    const struct actions *actions;
    bool ran;
};

static void make_call(void *context)
{
    struct call *call = context;
    call->ran = run_on(call->job, call->job->staff->max_threads, call->actions);
}

bool job_run(struct job *job, const struct actions *actions)
{
    struct staff *staff = job->staff;
    if (job->lanes <= BLOCK_LANES && thread_has_stack(staff->stack_bytes))
        return run_on(job, 1, actions); /* one task, which cannot be stopped */
    struct call call = {job, actions, false};
    job->caller = pthread_self();
    job->asked_at = 0;
    if (thread_has_stack(staff->stack_bytes) || !errand_hire(&staff->errand, staff->stack_bytes)) {
        make_call(&call);
    } else {
        errand_start(staff->errand, make_call, &call);
        while (errand_await(staff->errand, ASK_EVERY_SECONDS) == ERRAND_RUNNING)
            ask_whether_to_stop(job);
    }
    return call.ran;
}

/* Errands share out the cores, but for one that is left to the caller. */
static void run_as_errand(void *context)
{
    static atomic_int errands;
    struct job *job = context;
    int threads = job->staff->max_threads, running = ++errands;
    run_on(job, job->staff->always_split ? threads : (threads - 1) / running, NULL);
    errands--;
}

void job_start(struct job *job)
{
    struct staff *staff = job->staff;
    bool wants_thread = staff->always_split || work(job) >= WAKING_WORK ||
                        !thread_has_stack(staff->stack_bytes);
    if (wants_thread && errand_hire(&staff->errand, staff->stack_bytes))
        errand_start(staff->errand, run_as_errand, job);
    else
        run_on(job, 1, NULL);
}

size_t job_final_count(const struct job *job)
{
    size_t count = 0;
    for (int task = 0; task < job->tasks; task++)
        count += job->final_counts[task];
    return count;
}

void job_collect(const struct job *job, char *to, const char *from, size_t row_bytes)
{
    for (int task = 0; task < job->tasks; task++) {
        size_t bytes = job->final_counts[task] * row_bytes;
        memcpy(to, from + task * job->task_lanes * row_bytes, bytes);
        to += bytes;
    }
}
