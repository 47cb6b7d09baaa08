/* Steps a block's lanes, and writes their rewards and flags. */
#pragma once

#include "block.h"

/* As many as share the cost of fetching a piece, and whose kept values still fit the cache. Loops
 * take all, since the more lanes there are, the better those that loop fill a vector. */
#define TICK_VECTORS                                                                               \
    (TICK_PIECES > 1 && !TICK_LOOPS ? MIN(8 * TICK_SPAN, BLOCK_VECTORS) : BLOCK_VECTORS)

/* What a vector of lanes has for the length of a step. */
struct turn {
    vec enable, action[ACTION_COUNT], tally[TALLY_WORDS];
};

/* Which of a block's lanes had ended before a step, and which ended in it. */
struct ends {
    lane_set before, terminated, truncated;
};

/* For the vector of lanes from `at` on. */
INLINE void begin_turn(const struct command *command, size_t at, int count, const lanes vector,
                       struct turn *turn, struct ends *ends)
{
    const action_t *actions = (const action_t *)command->input + at * ACTION_COUNT;
    turn->enable = enabled(command->mask, at, count);
    add_lanes(ends->before, at % BLOCK_LANES, turn->enable & vector[ENDED_WORD]);
    for (int i = 0; i < ACTION_COUNT; i++)
        turn->action[i] = load_word(actions, ACTION_COUNT, i, count);
    UNROLLED for (int i = 0; i < TALLY_WORDS; i++)
        turn->tally[i] = vec_splat(0);
}

INLINE void end_turn(const struct command *command, size_t at, int count, const struct turn *turn,
                     struct ends *ends)
{
    vec reward[PLAYERS], rows[PLAYERS], terminated, truncated;
    lane_report(turn->tally, reward, &terminated, &truncated);
    add_lanes(ends->terminated, at % BLOCK_LANES, terminated);
    add_lanes(ends->truncated, at % BLOCK_LANES, truncated);
    transpose((char *)rows, reward, 4 * PLAYERS);
    if (command->reward_is_double)
        store_doubles((double *)command->reward + at * PLAYERS, (float *)rows, count * PLAYERS);
    else
        copy_rows((float *)command->reward + at * PLAYERS, rows, 4 * PLAYERS, count);
}

#define TICK_ARRAYS(terms, i, turn, vector)                                                        \
    &(turn).enable, SETTINGS_OF(terms, i), (turn).action, vector, (turn).tally, vector, (turn).tally

/* One tick of each vector. */
NOINLINE void tick(struct terms terms, lanes *restrict vectors, struct turn *restrict turns,
                   int count)
{
    /* Odd, so that the rows fall in unlike cache sets. */
    vec kept[TICK_VECTORS / TICK_SPAN][TICK_KEPT | 1];
    for (int piece = 0; piece < TICK_PIECES; piece++) {
        for (int i = 0; i < count; i += TICK_SPAN) {
            const int j = PARTNER(i, count);
            lane_tick_piece(piece, kept[i / TICK_SPAN], TICK_ARRAYS(terms, i, turns[i], vectors[i]),
                            TICK_ARRAYS(terms, j, turns[j], vectors[j]));
        }
#if TICK_LOOPS
        lane_tick_between(piece, (struct group){terms.shared, *kept, *vectors + REGISTER_WORDS,
                                                TICK_KEPT | 1, LANE_WORDS, MEMORY_WORDS, count});
#endif
    }
}

INLINE bool any_goes_on(const lanes *vectors, const struct turn *turns, int count)
{
    for (int i = 0; i < count; i++)
        if (vec_sign_bits(turns[i].enable & ~vectors[i][ENDED_WORD]))
            return true;
    return false;
}

/* The ticks of one step. */
INLINE void take_turns(struct terms terms, lanes *vectors, struct turn *turns, int count)
{
    int ticks = ((const struct settings *)terms.shared)->frame_skip;
    do
        tick(terms, vectors, turns, count);
    while (--ticks > 0 && any_goes_on(vectors, turns, count));
}

NOINLINE void step_in_stages(struct block block, struct ends *ends)
{
    const struct command command = *block.command;
    const int vectors = (block.count + LANES - 1) / LANES;
    struct turn turns[BLOCK_VECTORS];
    EACH_VECTOR(at, count, block.count, {
        const size_t i = at / LANES;
        begin_turn(&command, block.first + at, count, block.vectors[i], &turns[i], ends);
    })
    for (int at = 0; at < vectors; at += TICK_VECTORS)
        take_turns(terms_from(block.terms, at), block.vectors + at, turns + at,
                   MIN(vectors - at, TICK_VECTORS));
    EACH_VECTOR(at, count, block.count,
                end_turn(&command, block.first + at, count, &turns[at / LANES], ends);)
}

#if PLAIN_SPAN

/* A plain step is one short tick of every lane, in whole vectors and with the same settings. */
INLINE bool is_plain(struct block block)
{
    return !block.command->mask && !block.terms.stride && block.count % (PLAIN_SPAN * LANES) == 0 &&
           ((const struct settings *)block.terms.shared)->frame_skip == 1;
}

/* Memory would stand idle during a tick. So it fetches the rows that those lanes will write, and
 * the state of the same lanes in the next block. */
INLINE void look_ahead(const struct command *command, size_t first)
{
    if (4 * LANE_WORDS <= SHORT_ROW)
        prefetch(command->state, first + BLOCK_LANES, 4 * LANE_WORDS);
    UNROLLED for (int i = 0; i < COLUMNS; i++)
        if (ROW_BYTES[i] <= SHORT_ROW)
            prefetch(command->columns[i], first, ROW_BYTES[i]);
}

/* All stages in one loop. A turn then stays in registers, most of it is constant, and the work on
 * the settings leaves the loop. */
NOINLINE void step_plainly(struct block block, lanes *restrict vectors, struct ends *restrict ends)
{
    struct command command = *block.command;
    command.mask = NULL;
    own_words own;
    UNROLLED for (int word = 0; word < OWN_WORDS; word++)
        own[word] = (*block.terms.own)[word];
    const struct terms terms = {block.terms.shared, &own, 0};
    const size_t first = block.first / BLOCK_LANES * BLOCK_LANES;
    for (size_t at = first; at < first + block.count; at += PLAIN_SPAN * LANES) {
        struct turn turns[PLAIN_SPAN];
        UNROLLED for (int v = 0; v < PLAIN_SPAN; v++) {
            begin_turn(&command, at + v * LANES, LANES, vectors[v], &turns[v], ends);
            look_ahead(&command, at + v * LANES);
        }
        plain_tick(TICK_ARRAYS(terms, 0, turns[0], vectors[0]),
                   TICK_ARRAYS(terms, 0, turns[PLAIN_SPAN - 1], vectors[PLAIN_SPAN - 1]));
        UNROLLED for (int v = 0; v < PLAIN_SPAN; v++)
            end_turn(&command, at + v * LANES, LANES, &turns[v], ends);
        vectors += PLAIN_SPAN;
    }
}

#endif

static void step(struct block block, struct ends *ends)
{
#if PLAIN_SPAN
    if (is_plain(block))
        step_plainly(block, block.vectors, ends);
    else
#endif
        step_in_stages(block, ends);
    store_flags(block.command->terminated + block.first, ends->terminated, block.count);
    store_flags(block.command->truncated + block.first, ends->truncated, block.count);
}
