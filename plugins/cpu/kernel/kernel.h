/* What a kernel, a shared library for one env and one instruction set, offers the loader.
 * MAX_COLUMNS and the OP_ numbers come from layout.py. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KERNEL_ABI 7
#define BLOCK_LANES 256 /* a range of lanes starts at a multiple of this */

/* But for `state`, every array has one row for each lane of the batch. */
struct command {
    int op;
    const void *settings;
    const void *input;   /* the seeds, or the actions with a 32-bit word for each element */
    const uint8_t *mask; /* NULL for every lane */
    void *state;         /* as state.h has it, aligned to a vector */

    char *columns[MAX_COLUMNS];
    bool streams; /* they are too large for the cache, and each is aligned to 16 bytes */
    char *reward;
    bool reward_is_double;
    uint8_t *terminated, *truncated;

    /* A range packs its final rows together, starting at the row of its first lane. */
    int64_t *final_lanes; /* NULL if nobody wants them */
    char *final_columns[MAX_COLUMNS];

    /* NULL, or each lane's `Design.own_words` in place of the settings', laid out as `state` is.
     * A game in C takes none. */
    const void *own;
};

struct kernel {
    int abi;
    int vector_lanes, memory_words;
    int tick_cost, other_cost; /* in vector operations */
    int frame_skip_offset;     /* in the settings, in bytes */
    size_t stack_bytes;        /* the most that `run` takes for what the env's sizes decide */

    /* Runs lanes [begin, end) and returns how many final rows they wrote. Threads may run
     * ranges of one command at the same time. */
    size_t (*run)(const struct command *, size_t begin, size_t end);
};

/* Ends a kernel, which has defined the two costs, STACK_BYTES and `run`. */
#define EXPORT_KERNEL(lanes, memory_words)                                                         \
    __attribute__((visibility("default"))) const struct kernel fpga_gym_kernel = {                 \
        KERNEL_ABI, lanes, memory_words, TICK_COST, OTHER_COST,                                    \
        offsetof(struct settings, frame_skip), STACK_BYTES, run}
