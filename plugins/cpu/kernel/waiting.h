/* A long reset must not run on a vector that is mostly empty. So a block's few lanes wait for those
 * of later blocks, and their rows are then written again. Lanes with a memory are reset in no other
 * way. */
#pragma once

#include "block.h"

#define ALL_WAIT (RESET_COST > 20000 || MEMORY_WORDS)
#define RESETS_WAIT (ALL_WAIT || RESET_COST > 1500)

/* Whether so few gain more by sharing a vector than it costs to observe them again. */
INLINE bool should_wait(struct block block, int total)
{
    const bool gains = total * (RESET_COST + OTHER_COST) < LANES * RESET_COST;
    return ALL_WAIT || (RESETS_WAIT && block.waiting->has_company && gains);
}

static void show_again(const struct command *command, struct terms terms, lanes *vector,
                       const size_t *places, int count)
{
    vec rows[LANES * ALL_ROWS / sizeof(vec) + 1];
    char *columns[COLUMNS] = {(char *)rows};
    for (int c = 1; c < COLUMNS; c++)
        columns[c] = columns[c - 1] + LANES * ROW_BYTES[c - 1];
    observe(terms, vector, LANES, columns, 0, false);
    end_streams();
    for (int i = 0; i < count; i++)
        for (int c = 0; c < COLUMNS; c++) {
            const size_t size = ROW_BYTES[c];
            memcpy(command->columns[c] + places[i] * size, columns[c] + i * size, size);
        }
}

/* One lane of some vectors to one of others. */
INLINE void copy_lane(lanes *to, size_t target, const lanes *from, size_t source)
{
    int32_t *restrict words = words_of(to, LANE_WORDS, target);
    const int32_t *restrict given = words_of(from, LANE_WORDS, source);
    for (int word = 0; word < REGISTER_WORDS; word++)
        words[word * LANES] = given[word * LANES];
    memcpy(MEMORY_OF(to, target), MEMORY_OF(from, source), 4 * MEMORY_WORDS);
}

NOINLINE void reset_waiting(const struct command *command, struct waiting *waiting)
{
    const struct terms all = waiting->all;
    const int count = waiting->count, last = (count - 1) / LANES;
    lanes packed[RESET_SPAN];
    own_words own[RESET_SPAN];
    for (int i = 0; i < (last + 1) * LANES; i++) {
        const size_t lane = waiting->lanes[MIN(i, count - 1)];
        copy_lane(packed, i, command->state, lane);
        const int32_t *given = words_of(all.own, OWN_WORDS, lane * all.stride);
        for (int word = 0; word < OWN_WORDS; word++)
            own[i / LANES][word][i % LANES] = given[word * LANES];
    }
    lane_reset(NULL, all.shared, own[0], packed[0], packed[0], NULL, all.shared, own[last],
               packed[last], packed[last]);
    for (int i = 0; i < count; i++)
        copy_lane(command->state, waiting->lanes[i], packed, i);
    for (int v = 0; v <= last; v++)
        show_again(command, (struct terms){all.shared, own + v}, packed + v,
                   waiting->lanes + v * LANES, MIN(count - v * LANES, LANES));
    waiting->count = 0;
}

INLINE void put_off(struct block block, const uint8_t *members, int total)
{
    for (int i = 0; i < total; i++) {
        block.waiting->lanes[block.waiting->count++] = block.first + members[i];
        if (block.waiting->count == RESET_SPAN * LANES)
            reset_waiting(block.command, block.waiting);
    }
}
