/* A reset as long as a world's making must not run on a vector that is mostly empty. So a block's
 * few lanes wait for those of later blocks, and their rows are then written again. */
#pragma once

#include "block.h"

#define RESETS_WAIT (RESET_COST > 20000)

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

NOINLINE void reset_waiting(const struct command *command, struct waiting *waiting)
{
    const struct terms all = waiting->all;
    const int count = waiting->count, last = (count - 1) / LANES;
    lanes packed[RESET_SPAN];
    own_words own[RESET_SPAN];
    int32_t *homes[RESET_SPAN][LANES];
    for (int v = 0; v <= last; v++) {
        EACH_LANE(i) {
            const size_t lane = waiting->lanes[MIN(v * LANES + i, count - 1)];
            homes[v][i] = words_of(command->state, LANE_WORDS, lane);
            for (int word = 0; word < OWN_WORDS; word++)
                own[v][word][i] = words_of(all.own, OWN_WORDS, lane * all.stride)[word * LANES];
        }
        for (int word = 0; word < LANE_WORDS; word++)
            UNROLLED EACH_LANE(i) ((int32_t *)&packed[v][word])[i] = homes[v][i][word * LANES];
    }
    lane_reset(NULL, all.shared, own[0], packed[0], packed[0], NULL, all.shared, own[last],
               packed[last], packed[last]);
    for (int v = 0; v <= last; v++) {
        for (int word = 0; word < LANE_WORDS; word++)
            UNROLLED EACH_LANE(i) homes[v][i][word * LANES] = ((int32_t *)&packed[v][word])[i];
        show_again(command, (struct terms){all.shared, own + v}, packed + v,
                   waiting->lanes + v * LANES, MIN(count - v * LANES, LANES));
    }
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
