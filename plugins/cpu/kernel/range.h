/* Runs a command over a range of lanes, for an env that the compiler has made vector code of.
 *
 * The generated file that includes this defines the env's sizes, the template's `lane_*` modules
 * as functions, and `store_columns`. Work goes by blocks that stay in the first-level cache. */
#pragma once

#include "restart.h"
#include "step.h"

INLINE void seed_vector(vec enable, const vec seed[2], lanes vector)
{
    lane_seed(&enable, seed, vector, vector);
    EACH_LANE(i)
        if (MEMORY_WORDS && enable[i])
            memset(MEMORY_OF(vector, i), 0, 4 * MEMORY_WORDS);
}

NOINLINE void seed(struct block block)
{
    for (int at = 0; at < block.count; at += LANES) {
        int count = MIN(block.count - at, LANES);
        const uint64_t *rows = (const uint64_t *)block.command->input + block.first + at;
        vec seed[2] = {load_word(rows, 2, 0, count), load_word(rows, 2, 1, count)};
        vec enable = enabled(block.command->mask, block.first + at, count);
        seed_vector(enable, seed, block.vectors[at / LANES]);
    }
}

INLINE void add_enabled(lane_set set, struct block block)
{
    for (int at = 0; at < block.count; at += LANES) {
        int count = MIN(block.count - at, LANES);
        add_lanes(set, at, enabled(block.command->mask, block.first + at, count));
    }
}

/* A lane that has stopped, in this command or before it, has an alarm for each of its rewards. */
static void report_faults(struct block block)
{
    const struct command *command = block.command;
    for (int at = 0; at < block.count; at += LANES) {
        vec alarms;
        lane_fault(SETTINGS_OF(block.terms, at / LANES), block.vectors[at / LANES], &alarms);
        if (__builtin_expect(!vec_sign_bits(alarms != 0), 1))
            continue;
        for (int i = 0; i < MIN(block.count - at, LANES) * PLAYERS; i++) {
            const union { int32_t bits; float value; } alarm = {alarms[i / PLAYERS]};
            const size_t place = (block.first + at) * PLAYERS + i;
            if (alarm.bits && command->reward_is_double)
                ((double *)command->reward)[place] = alarm.value;
            else if (alarm.bits)
                ((float *)command->reward)[place] = alarm.value;
        }
    }
}

INLINE void show(struct block block)
{
    observe(block.terms, block.vectors, block.count, block.command->columns, block.first,
            block.command->streams);
}

#include "sequencer.h"

static size_t run(const struct command *command, size_t begin, size_t end)
{
    int32_t settings[sizeof(struct settings) / 4];
    own_words same;
    if (command->op != OP_SEED) {
        memcpy(settings, command->settings, sizeof settings);
        for (int i = 0; i < OWN_WORDS; i++)
            same[i] = vec_splat(settings[OWN_PLACES[i]]);
    }
    const struct terms all = {settings, command->own ? command->own : &same, command->own != NULL};
    struct waiting waiting = {all, end - begin > BLOCK_LANES};
    size_t final_row = begin;
    for (size_t first = begin; first < end; first += BLOCK_LANES) {
        lanes *vectors = (lanes *)command->state + first / LANES;
        struct terms terms = terms_from(all, first / LANES);
        const int count = MIN(end - first, BLOCK_LANES);
        run_block((struct block){command, terms, vectors, first, count, &waiting}, &final_row);
    }
    if (RESETS_WAIT && waiting.count)
        reset_waiting(command, &waiting);
    if (FAULTS && command->op != OP_SEED) {
        lanes *vectors = (lanes *)command->state + begin / LANES;
        const struct terms terms = terms_from(all, begin / LANES);
        report_faults((struct block){command, terms, vectors, begin, end - begin});
    }
    if (command->streams)
        end_streams();
    return final_row - begin;
}

/* The kernel's arrays, and a spilled vector for each input and operation of the env's functions. */
#define STACK_BYTES                                                                                \
    (sizeof(struct turn[BLOCK_VECTORS + 2]) + sizeof(lanes[6]) + sizeof(own_words[4]) +            \
     sizeof(struct settings) * (LANES + 1) + (LONGEST_ROW + ALL_ROWS) * LANES +                    \
     sizeof(vec) * (TICK_VECTORS * (TICK_KEPT | 1) + 2 * (SEEN_WORDS + SPILLED)))

EXPORT_KERNEL(LANES, MEMORY_WORDS);
