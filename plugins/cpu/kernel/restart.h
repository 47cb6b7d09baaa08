/* Starts new episodes in some of a block's lanes. Few lanes end at once in most envs, so they are
 * packed into full vectors for the work. */
#pragma once

#include "waiting.h"

/* A short reset is inlined, so that the words which it does not read are not packed. */
#if RESET_COST < 150
INLINE
#else
NOINLINE
#endif
void reset(const int32_t *shared, const vec *own, const lanes old, lanes fresh)
{
    lane_reset(NULL, shared, own, old, fresh, NULL, shared, own, old, fresh);
}

INLINE void reset_in_place(struct block block, const lane_set chosen)
{
    for (int i = 0; i * LANES < block.count; i++) {
        const vec mask = members_of(chosen, i * LANES);
        lanes fresh;
        reset(SETTINGS_OF(block.terms, i), block.vectors[i], fresh);
        UNROLLED for (int word = 0; word < LANE_WORDS; word++)
            block.vectors[i][word] = vec_select(mask, fresh[word], block.vectors[i][word]);
    }
}

/* Those LANES lanes as one vector, of their first `count` words. */
INLINE void pack(vec *packed, const void *vectors, int words, int count, const uint8_t *members)
{
    const int32_t *from[LANES];
    UNROLLED EACH_LANE(i) from[i] = words_of(vectors, words, members[i]);
    UNROLLED for (int word = 0; word < count; word++) {
        vec some;
        UNROLLED EACH_LANE(i) some[i] = from[i][word * LANES];
        packed[word] = some;
    }
}

INLINE void pack_own(own_words own, struct terms terms, const uint8_t *members)
{
    if (terms.stride)
        pack(own, terms.own, OWN_WORDS, OWN_WORDS, members);
    else
        UNROLLED for (int word = 0; word < OWN_WORDS; word++)
            own[word] = (*terms.own)[word];
}

INLINE void reset_members(struct block block, const uint8_t *members)
{
    lanes old, fresh;
    own_words own;
    pack(old, block.vectors, LANE_WORDS, LANE_WORDS, members);
    pack_own(own, block.terms, members);
    reset(block.terms.shared, own, old, fresh);
    __asm__("" : : "r"(fresh) : "memory"); /* a word costs less to load than to extract */
    UNROLLED EACH_LANE(i) {
        int32_t *to = words_of(block.vectors, LANE_WORDS, members[i]);
        UNROLLED for (int word = 0; word < LANE_WORDS; word++)
            to[word * LANES] = ((const int32_t *)&fresh[word])[i];
    }
}

/* The rows that the first `count` members ended with. */
NOINLINE void keep_finals(struct block block, const uint8_t *members, int count, size_t row)
{
    lanes packed;
    own_words own;
    pack(packed, block.vectors, LANE_WORDS, REGISTER_WORDS, members);
    for (int i = 0; MEMORY_WORDS && i < count; i++)
        memcpy(MEMORY_OF(packed, i), MEMORY_OF(block.vectors, members[i]), 4 * MEMORY_WORDS);
    pack_own(own, block.terms, members);
    observe((struct terms){block.terms.shared, &own, 0}, &packed, count,
            block.command->final_columns, row, false);
    for (int i = 0; i < count; i++)
        block.command->final_lanes[row + i] = block.first + members[i];
}

/* Eight at a time, whether or not there are as many: a loop for each would end unforeseen. */
INLINE void list_members(uint8_t *members, const lane_set set)
{
    UNROLLED for (int word = 0; word < BLOCK_LANES / 64; word++) {
        uint8_t *next = members;
        uint64_t bits = set[word];
        members += __builtin_popcountll(bits);
        do
            UNROLLED for (int i = 0; i < 8; i++, bits &= bits - 1)
                *next++ = 64 * word + __builtin_ctzll(bits | 1ull << 63);
        while (bits);
    }
    memset(members, members[-1], LANES); /* the last fills its vector */
}

/* Resets the chosen lanes, first keeping their final rows from `final_row` on if that is given. */
static void restart(struct block block, const lane_set chosen, size_t *final_row)
{
    int total = 0;
    for (int i = 0; i < BLOCK_LANES / 64; i++)
        total += __builtin_popcountll(chosen[i]);
    if (!total)
        return;
    /* Packing moves each word of a lane, at about the cost of three vector operations. */
    const bool waits = should_wait(block, total);
    bool in_place = !waits && total * LANE_WORDS * 3 > (block.count - total) / LANES * RESET_COST;

    uint8_t members[BLOCK_LANES + 16];
    if (final_row || !in_place)
        list_members(members, chosen);
    for (int done = 0; final_row && done < total; done += LANES)
        keep_finals(block, members + done, MIN(total - done, LANES), *final_row + done);
    if (final_row)
        *final_row += total;
    if (waits)
        put_off(block, members, total);
    else if (in_place)
        reset_in_place(block, chosen);
    else
        for (int done = 0; done < total; done += LANES)
            reset_members(block, members + done);
}
