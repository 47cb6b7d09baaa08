/* Runs a command over a range of lanes: the CPU's counterpart of the card's sequencer.
 *
 * The generated file that includes this defines the env's sizes, the template's `lane_*` modules
 * as functions, and `store_columns`. Work goes by blocks that stay in the first-level cache:
 * step them all, reset those that need it, observe them all. */
#pragma once

#include "accepts.h"
#include "kernel.h"
#include "rows.h"

#define NOINLINE static __attribute__((noinline))
#define ENDED_WORD 4 /* of lane_t; `ended` is its sign */

typedef vec lanes[LANE_WORDS];

/* The lanes of a block, and a set of them as bits. */
struct block {
    const struct command *command;
    const vec *settings;
    lanes *vectors;
    size_t first;
    int count;
};

typedef uint64_t lane_set[BLOCK_LANES / 64];

INLINE void add_lanes(lane_set set, int first, vec mask)
{
    set[first / 64] |= (uint64_t)vec_sign_bits(mask) << first % 64;
}

INLINE vec lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vec result;
    memcpy(&result, numbers, sizeof result);
    return result;
}

/* Which of the vector that starts at lane `first` the command applies to. */
INLINE vec enabled(const uint8_t *mask, size_t first, int count)
{
    if (!mask)
        return lane_numbers() < count;
    VECTOR(uint8_t, LANES) bytes = {0};
    copy_rows(&bytes, mask + first, 1, count);
    return CONVERT(bytes, vec) != 0;
}

NOINLINE void seed_block(struct block block)
{
    for (int at = 0; at < block.count; at += LANES) {
        int count = MIN(block.count - at, LANES);
        const uint64_t *rows = (const uint64_t *)block.command->input + block.first + at;
        vec seed[2] = {load_word(rows, 2, 0, count), load_word(rows, 2, 1, count)};
        vec enable = enabled(block.command->mask, block.first + at, count);
        lane_seed(&enable, seed, block.vectors[at / LANES], block.vectors[at / LANES]);
    }
}

/* Ticks the lanes and reports on them. It notes those that had ended before, and those that
 * end now. */
NOINLINE void step_block(struct block block, lane_set ended_before, lane_set ended_now)
{
    const struct command command = *block.command;
    const int ticks = block.settings[SETTING_FRAME_SKIP][0];
    const int action_words = sizeof(action_t) / 4 * ACTION_COUNT;

    for (int at = 0; at < block.count; at += LANES) {
        int count = MIN(block.count - at, LANES);
        size_t first = block.first + at;
        vec *lane = block.vectors[at / LANES];
        vec enable = enabled(command.mask, first, count);
        add_lanes(ended_before, at, enable & lane[ENDED_WORD]);

        vec action[ACTION_COUNT], tally[TALLY_WORDS] = {0};
        const action_t *actions = (const action_t *)command.input + first * ACTION_COUNT;
        for (int i = 0; i < ACTION_COUNT; i++)
            action[i] = load_word(actions, action_words, i * sizeof(action_t) / 4, count);
        int tick = 0;
        do
            lane_tick(&enable, block.settings, action, lane, tally, lane, tally);
        while (__builtin_expect(++tick < ticks, 0) && vec_sign_bits(enable & ~lane[ENDED_WORD]));

        vec reward[PLAYERS], terminated, truncated;
        lane_report(tally, reward, &terminated, &truncated);
        add_lanes(ended_now, at, terminated | truncated);
        store_flags(command.terminated + first, terminated, count);
        store_flags(command.truncated + first, truncated, count);
        if (command.reward_is_double)
            store_doubles(command.reward + first * 8 * PLAYERS, reward, PLAYERS, count);
        else
            store_words(command.reward + first * 4 * PLAYERS, reward, 4 * PLAYERS, count);
    }
}

NOINLINE void observe(const vec *settings, lanes *vectors, int count, char *const *to, size_t row)
{
    char *columns[COLUMNS];
    memcpy(columns, to, sizeof columns);
    for (int at = 0; at < count; at += LANES) {
        vec words[SEEN_WORDS];
        lane_observe(settings, vectors[at / LANES], words);
        store_columns(columns, row + at, words, MIN(count - at, LANES));
    }
}

NOINLINE void reset(const vec *settings, lanes *vectors, int count, const lane_set chosen)
{
    for (int at = 0; at < count; at += LANES) {
        vec bits = vec_splat((int32_t)(chosen[at / 64] >> at % 64));
        vec enable = (vec_shr_by(bits, lane_numbers()) & 1) != 0;
        lane_reset(&enable, settings, vectors[at / LANES], vectors[at / LANES]);
    }
}

INLINE int32_t *word_of(lanes *vectors, unsigned lane, int word)
{
    return (int32_t *)&vectors[lane / LANES][word] + lane % LANES;
}

INLINE void copy_lane(lanes *to, unsigned to_lane, lanes *from, unsigned from_lane)
{
    int32_t *target = word_of(to, to_lane, 0), *source = word_of(from, from_lane, 0);
    UNROLLED for (int word = 0; word < LANE_WORDS; word++)
        target[word * LANES] = source[word * LANES];
}

/* Resets the chosen lanes, first keeping their final rows from `final_row` on if that is given.
 * Few lanes end at once in most envs, so they are packed into full vectors for the work. */
static void restart(struct block block, const lane_set chosen, size_t *final_row)
{
    static const lane_set everyone = {~0ull, ~0ull, ~0ull, ~0ull};
    enum { PACKED_LANES = 64 };

    int total = 0;
    for (int i = 0; i < BLOCK_LANES / 64; i++)
        total += __builtin_popcountll(chosen[i]);
    /* Packing moves each word of a lane twice, at about the cost of one vector operation. */
    bool in_place = total * LANE_WORDS * 3 > (block.count - total) / LANES * RESET_COST;
    if (in_place && !final_row) {
        if (total)
            reset(block.settings, block.vectors, block.count, chosen);
        return;
    }

    uint8_t members[BLOCK_LANES];
    for (int i = 0, found = 0; i < BLOCK_LANES / 64; i++)
        for (uint64_t bits = chosen[i]; bits; bits &= bits - 1)
            members[found++] = 64 * i + __builtin_ctzll(bits);

    for (int done = 0; done < total; done += PACKED_LANES) {
        int count = MIN(total - done, PACKED_LANES);
        lanes packed[PACKED_LANES / LANES];
        memset(packed[(count - 1) / LANES], 0, sizeof(lanes));
        for (int i = 0; i < count; i++)
            copy_lane(packed, i, block.vectors, members[done + i]);
        if (final_row) {
            observe(block.settings, packed, count, block.command->final_columns, *final_row);
            for (int i = 0; i < count; i++)
                block.command->final_lanes[(*final_row)++] = block.first + members[done + i];
        }
        reset(block.settings, packed, count, everyone);
        for (int i = 0; i < count; i++)
            copy_lane(block.vectors, members[done + i], packed, i);
    }
}

static void report_nothing(struct block block)
{
    const struct command *command = block.command;
    size_t reward_bytes = (command->reward_is_double ? 8 : 4) * PLAYERS;
    memset(command->reward + block.first * reward_bytes, 0, block.count * reward_bytes);
    memset(command->terminated + block.first, 0, block.count);
    memset(command->truncated + block.first, 0, block.count);
}

static void run_block(struct block block, size_t *final_row)
{
    const struct command *command = block.command;
    lane_set restarting = {0}, ended_now = {0};

    if (command->op == OP_STEP || command->op == OP_STEP_THEN_RESET)
        step_block(block, restarting, ended_now);
    else
        report_nothing(block);
    if (command->op == OP_RESET)
        for (int at = 0; at < block.count; at += LANES) {
            int count = MIN(block.count - at, LANES);
            add_lanes(restarting, at, enabled(command->mask, block.first + at, count));
        }
    restart(block, restarting, NULL);
    if (command->op == OP_STEP_THEN_RESET)
        restart(block, ended_now, final_row);
    observe(block.settings, block.vectors, block.count, command->columns, block.first);
}

static size_t run(const struct command *command, size_t begin, size_t end)
{
    vec settings[SETTINGS_WORDS];
    for (int i = 0; command->op != OP_SEED && i < SETTINGS_WORDS; i++) {
        int32_t word;
        memcpy(&word, (const char *)command->settings + 4 * i, 4);
        settings[i] = vec_splat(word);
    }
    size_t final_row = begin;
    for (size_t first = begin; first < end; first += BLOCK_LANES) {
        lanes *vectors = (lanes *)command->state + first / LANES;
        struct block block = {command, settings, vectors, first, MIN(end - first, BLOCK_LANES)};
        if (command->op == OP_SEED)
            seed_block(block);
        else
            run_block(block, &final_row);
    }
    return final_row - begin;
}

__attribute__((visibility("default")))
const struct kernel fpga_gym_kernel = {KERNEL_ABI, LANES, TICK_COST, OTHER_COST, run, accepts};
