/* A block of lanes, their settings, and sets of them. */
#pragma once

#include "kernel.h"
#include "rows.h"

#define BLOCK_VECTORS (BLOCK_LANES / LANES)

typedef vec lanes[LANE_WORDS]; /* `ended` is the sign of ENDED_WORD */

#define REGISTER_WORDS (LANE_WORDS - MEMORY_WORDS)
#define MEMORY_OF(vectors, lane) memory_of(vectors, LANES, LANE_WORDS, MEMORY_WORDS, lane)

typedef vec own_words[OWN_WORDS];

/* The settings of a row of vectors. Lanes with none of their own all read the same `own`, so one
 * kernel serves both kinds of batch. */
struct terms {
    const int32_t *shared;
    const own_words *own;
    size_t stride; /* from one vector's `own` to the next one's: 1 or 0 */
};

/* Lanes whose reset has been put off. */
struct waiting {
    struct terms all; /* the batch's */
    bool has_company; /* whether there are several blocks */
    int count;
    size_t lanes[RESET_SPAN * LANES];
};

struct block {
    const struct command *command;
    struct terms terms;
    lanes *vectors;
    size_t first;
    int count;
    struct waiting *waiting;
};

INLINE struct terms terms_from(struct terms terms, size_t vector)
{
    return (struct terms){terms.shared, terms.own + vector * terms.stride, terms.stride};
}

/* The two arguments by which the env's functions take a vector's settings. */
#define SETTINGS_OF(terms, vector) (terms).shared, *terms_from(terms, vector).own

/* The second vector for a function that may take two at once. The last can stand in for its own. */
#define PARTNER(vector, count) MIN((vector) + 1, (count) - 1)

/* Some of a block's lanes, as bits. */
typedef uint64_t lane_set[BLOCK_LANES / 64];

/* Adds those of the lanes from `first` on that the mask has. The set had none of them. */
INLINE void add_lanes(lane_set set, unsigned first, vec mask)
{
    uint16_t bits = vec_sign_bits(mask);
    if (LANES < 8)
        ((uint8_t *)set)[first / 8] |= bits << first % 8;
    else
        memcpy((uint8_t *)set + first / 8, &bits, LANES / 8);
}

INLINE vec members_of(const lane_set set, unsigned first)
{
    vec bits = vec_splat(((const int32_t *)set)[first / 32]), own = vec_splat(1) << lane_numbers();
    return vec_equal(bits >> first % 32 & own, own);
}

/* Which of the vector that starts at lane `first` the command applies to. */
INLINE vec enabled(const uint8_t *mask, size_t first, int count)
{
    if (__builtin_expect(!mask, 1))
        return lane_numbers() < count;
    VECTOR(uint8_t, LANES) bytes = {0};
    copy_rows(&bytes, mask + first, 1, count);
    return CONVERT(bytes, vec) != 0;
}

/* Short rows are fetched during a tick, and longer ones while they are computed. The processor
 * foresees the longest by itself. */
#define SHORT_ROW 64
#define LONG_ROW 256

/* A vector's rows. */
INLINE void prefetch(const void *rows, size_t first, size_t row_bytes)
{
    UNROLLED for (size_t line = 0; line < row_bytes * LANES; line += 64)
        __builtin_prefetch((const char *)rows + first * row_bytes + line);
}

/* Writes `count` rows of the columns, from `row` on. */
NOINLINE void observe(struct terms terms, lanes *restrict vectors, int count, char *const *to,
                      size_t row, bool streams)
{
    char *columns[COLUMNS];
    memcpy(columns, to, sizeof columns);
    vec stage[LONGEST_ROW / 4 + 1];
    const int total = (count + LANES - 1) / LANES;
    for (int i = 0; i < total; i += OBSERVE_SPAN) {
        vec words[2][SEEN_WORDS];
        const int j = PARTNER(i, total);
        UNROLLED for (int c = 0; c < COLUMNS; c++)
            if (ROW_BYTES[c] > SHORT_ROW && ROW_BYTES[c] <= LONG_ROW && !streams)
                for (int v = 0; v < OBSERVE_SPAN; v++)
                    prefetch(columns[c], row + v * LANES, ROW_BYTES[c]);
        lane_observe(SETTINGS_OF(terms, i), vectors[i], words[0], SETTINGS_OF(terms, j), vectors[j],
                     words[1]);
        for (int v = 0; v < OBSERVE_SPAN && count > 0; v++, count -= LANES, row += LANES)
            if (__builtin_expect(count >= LANES, 1))
                store_columns(columns, row, words[v], LANES, streams ? (char *)stage : NULL);
            else
                store_columns(columns, row, words[v], count, NULL);
    }
}
