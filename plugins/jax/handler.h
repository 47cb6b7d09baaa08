/* Runs a command of any kernel on the buffers that on_kernel.py lists. handler.py puts
 * `next_hash` and handling.h before this.
 *
 * XLA keeps each word of the lanes in an array of its own. A block of lanes is copied from those
 * into the kernel's vectors, run while it is in the first-level cache, and copied back. */
#include <sched.h>

#define WORK_FOR_A_THREAD 250000 /* vector operations that repay waking one */

struct plan {
    uint64_t hash, op, register_words, memory_words, option_words;
    uint64_t has_keys, has_mask, has_lanes, has_finals, columns, action_bytes, reward_bytes, row_bytes[];
};

typedef struct xla_buffer *const *buffers;
typedef VECTOR(uint64_t, LANES / 2) pairs;

/* Threads take its blocks in turn. The last to leave frees it, perhaps after the call is over. */
struct job {
    const struct kernel *kernel;
    const struct plan *plan;
    const void *settings;
    const uint32_t *keys;
    const char *actions;
    const uint8_t *mask;
    buffers options, lanes_before, lanes_after, columns, final_columns;
    char *reward;
    uint8_t *terminated, *truncated;
    size_t lanes, blocks, room;
    _Atomic size_t next_block, blocks_done, next_room, holders;
    vec rooms[]; /* `room` vectors for each thread */
};

INLINE size_t lane_words(const struct plan *plan) { return plan->register_words + plan->memory_words; }

/* A whole block is the usual case, and then the loop has no test in it. */
#define EACH_VECTOR_OF_BLOCK(at, count, total, ...)                                                \
    if (total == BLOCK_LANES) {                                                                    \
        const int count = LANES;                                                                   \
        UNROLLED for (size_t at = 0; at < BLOCK_LANES; at += LANES) {                              \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    } else                                                                                         \
        EACH_VECTOR(at, count, total, __VA_ARGS__)

/* The first `filled` of each vector's `words`. */
static void to_vectors(vec *vectors, buffers arrays, size_t filled, size_t words, size_t first,
                       int total)
{
    for (size_t word = 0; word < filled; word++) {
        const int32_t *array = (int32_t *)arrays[word]->data + first;
        EACH_VECTOR_OF_BLOCK(at, count, total, {
            vec some = {0};
            copy_rows(&some, array + at, 4, count);
            vectors[at / LANES * words + word] = some;
        })
    }
}

static void from_vectors(buffers arrays, const vec *vectors, size_t filled, size_t words,
                         size_t first, int total)
{
    for (size_t word = 0; word < filled; word++) {
        int32_t *array = (int32_t *)arrays[word]->data + first;
        EACH_VECTOR_OF_BLOCK(at, count, total,
                             copy_rows(array + at, &vectors[at / LANES * words + word], 4, count);)
    }
}

/* XLA's array has a row for each lane. */
static void move_memory(const struct plan *plan, buffers arrays, vec *vectors, size_t first,
                        int total, bool to_xla)
{
    const size_t words = plan->memory_words;
    for (int lane = 0; words && lane < total; lane++) {
        int32_t *row = (int32_t *)arrays[plan->register_words]->data + (first + lane) * words;
        int32_t *own = memory_of(vectors, LANES, lane_words(plan), words, lane);
        memcpy(to_xla ? row : own, to_xla ? own : row, 4 * words);
    }
}

/* Makes the lanes what their seeds make them. A key has a seed's upper half first. */
static void seed(const struct job *job, vec *vectors, size_t first, int count)
{
    pairs seeds[2 * BLOCK_LANES / LANES];
    memcpy(seeds, job->keys + 2 * first, 8 * count);
    for (int i = 0; i * (LANES / 2) < count; i++)
        seeds[i] = seeds[i] << 32 | seeds[i] >> 32;
    job->kernel->run(&(struct command){.op = OP_SEED, .input = seeds, .state = vectors}, 0, count);
}

/* `to_vectors` for the generators' words, with the keys stirred in. */
static void stir(const struct job *job, vec *vectors, size_t first, int total)
{
    const size_t words = lane_words(job->plan);
    vec keys[BLOCK_LANES / LANES][2];
    EACH_VECTOR(at, count, total, {
        uvec rows[2] = {0};
        copy_rows(rows, job->keys + 2 * (first + at), 8, count);
        keys[at / LANES][0] = low_words(rows);
        UNROLLED for (int i = 0; i < 2; i++)
            rows[i] = (uvec)((pairs)rows[i] >> 32);
        keys[at / LANES][1] = low_words(rows);
    })
    for (int word = 0; word < RNG_WORDS; word++) {
        const int32_t *array = (int32_t *)job->lanes_before[word]->data + first;
        EACH_VECTOR(at, count, total, {
            vec *key = keys[at / LANES];
            uvec some = {0};
            copy_rows(&some, array + at, 4, count);
            next_hash(key, &key[1]);
            vectors[at / LANES * words + word] = (vec)(some + (uvec)key[1]);
        })
    }
}

/* The kernel packs the final rows together. They belong at their lanes' places. */
static void spread(const struct command *command, const struct plan *plan, size_t rows)
{
    for (size_t i = 0; i < plan->columns; i++) {
        char *column = command->final_columns[i];
        const size_t size = plan->row_bytes[i];
        for (size_t row = rows; row--;)
            memmove(column + command->final_lanes[row] * size, column + row * size, size);
    }
}

static void run_block(const struct job *job, vec *lanes, size_t first, int count)
{
    const struct plan *plan = job->plan;
    const size_t words = lane_words(plan);
    vec *options = lanes + BLOCK_LANES / LANES * words;

    if (plan->has_lanes) {
        const size_t stirred = plan->has_keys ? RNG_WORDS : 0;
        to_vectors(lanes + stirred, job->lanes_before + stirred, plan->register_words - stirred,
                   words, first, count);
        move_memory(plan, job->lanes_before, lanes, first, count, false);
    }
    if (plan->has_keys)
        (plan->has_lanes ? stir : seed)(job, lanes, first, count);
    to_vectors(options, job->options, plan->option_words, plan->option_words, first, count);

    int64_t final_lanes[BLOCK_LANES];
    struct command command = {
        .op = plan->op,
        .settings = job->settings,
        .input = job->actions + first * plan->action_bytes,
        .mask = plan->has_mask ? job->mask + first : NULL,
        .state = lanes,
        .reward = job->reward + first * plan->reward_bytes,
        .terminated = job->terminated + first,
        .truncated = job->truncated + first,
        .final_lanes = plan->has_finals ? final_lanes : NULL,
        .own = plan->option_words ? options : NULL,
    };
    for (size_t i = 0; i < plan->columns; i++) {
        const size_t start = first * plan->row_bytes[i];
        command.columns[i] = (char *)job->columns[i]->data + start;
        if (plan->has_finals)
            command.final_columns[i] = (char *)job->final_columns[i]->data + start;
    }
    spread(&command, plan, job->kernel->run(&command, 0, count));
    from_vectors(job->lanes_after, lanes, plan->register_words, words, first, count);
    move_memory(plan, job->lanes_after, lanes, first, count, true);
}

static void *take_blocks(void *argument)
{
    struct job *job = argument;
    vec *room = job->rooms + job->room * job->next_room++;
    for (size_t block; (block = job->next_block++) < job->blocks; job->blocks_done++) {
        const size_t first = block * BLOCK_LANES;
        run_block(job, room, first, MIN(job->lanes - first, BLOCK_LANES));
    }
    return NULL;
}

/* A large env may need more stack than XLA's threads have. False if it can get none. */
static bool work_on(struct job *job)
{
    const size_t needed = job->kernel->stack_bytes;
    pthread_t roomy;
    if (thread_has_stack(needed))
        take_blocks(job);
    else if (thread_start(&roomy, needed, take_blocks, job))
        pthread_join(roomy, NULL);
    else
        return false;
    return true;
}

static void leave(struct job *job)
{
    if (--job->holders == 0)
        free(job);
}

static void help(void *job)
{
    work_on(job);
    leave(job);
}

static struct job described(const struct xla_call *call)
{
    buffers in = call->args.buffers, out = call->rets.buffers;
    const struct plan *plan = (*in++)->data;
    struct job job = {.kernel = recall(plan->hash), .plan = plan, .holders = 1};
    job.settings = (*in++)->data;
    job.keys = plan->has_keys ? (*in++)->data : NULL;
    job.actions = plan->action_bytes ? (*in++)->data : NULL;
    job.mask = plan->has_mask ? (*in++)->data : NULL;
    job.options = in;
    job.lanes_before = in + plan->option_words;

    job.lanes = 1;
    for (int axis = 0; axis < out[0]->rank; axis++)
        job.lanes *= out[0]->dims[axis];
    job.blocks = (job.lanes + BLOCK_LANES - 1) / BLOCK_LANES;
    job.room = BLOCK_LANES / LANES * (lane_words(plan) + plan->option_words);
    job.lanes_after = out;
    out += plan->register_words + (plan->memory_words > 0);
    job.reward = (*out++)->data;
    job.terminated = (*out++)->data;
    job.truncated = (*out++)->data;
    job.columns = out;
    job.final_columns = out + plan->columns;
    return job;
}

/* Whether XLA did as it was asked. Where it has no threads to lend, the caller does all. */
static bool granted(const struct xla_call *call, void *error)
{
    if (error)
        call->api->discard(&(struct xla_discard){sizeof(struct xla_discard), .error = error});
    return !error;
}

static size_t threads_for(const struct xla_call *call, const struct job *job)
{
    const struct kernel *kernel = job->kernel;
    const uint32_t ticks = *(const uint32_t *)((char *)job->settings + kernel->frame_skip_offset);
    const size_t cost = (size_t)ticks * kernel->tick_cost + kernel->other_cost;
    const size_t wanted = MIN(job->lanes / LANES * cost / WORK_FOR_A_THREAD, job->blocks);
    int64_t there_are;
    struct xla_threads query = {sizeof query, .ctx = call->ctx, .num_threads = &there_are};
    if (wanted < 2 || !granted(call, call->api->count_threads(&query)) || there_are < 2)
        return 1;
    return MIN(wanted, (size_t)there_are);
}

EXPORT void *handle(const struct xla_call *call)
{
    if (introduces(call, 0))
        return NULL;
    const struct job facts = described(call);
    if (!facts.kernel)
        return unknown_kernel(call);
    const size_t threads = threads_for(call, &facts);
    struct job *job = aligned_alloc(sizeof(vec), sizeof *job + threads * facts.room * sizeof(vec));
    if (!job)
        return refusal(call, XLA_EXHAUSTED, "there is no memory for fpga-gym's lanes");
    memcpy(job, &facts, sizeof facts);

    for (size_t i = 1; i < threads; i++) {
        struct xla_schedule task = {sizeof task, .ctx = call->ctx, .task = help, .data = job};
        job->holders++;
        if (!granted(call, call->api->schedule(&task)))
            job->holders--;
    }
    const bool worked = work_on(job);
    const size_t taken = atomic_exchange(&job->next_block, job->blocks);
    while (job->blocks_done < MIN(taken, job->blocks)) /* a helper may still be at its last */
        sched_yield();
    leave(job);
    return worked ? NULL : refusal(call, XLA_EXHAUSTED, "cannot start a thread for fpga-gym");
}
