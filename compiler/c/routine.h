/* What the code of a routine needs besides vector.h: the lanes' memories, and its loops. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "vector.h"

/* Each lane's is `homes` words after `first`. */
struct memory {
    vec homes;
    int32_t *first;
};

/* Of a vector whose lanes' memories lie end to end. */
INLINE struct memory memory_at(const vec *first, int words)
{
    return (struct memory){lane_numbers() * words, (int32_t *)first};
}

INLINE vec vec_fetch(vec address, const struct memory *memory)
{
    vec places = address + memory->homes;
#if LANES == 8 /* where a gather takes twice as long, on AMD's processors and on many of Intel's */
    __asm__("" : "+m"(places));
#define WORD(i) _mm256_set1_epi32(memory->first[((uint32_t *)&places)[i]])
#define TWO(i) _mm256_blend_epi32(WORD(i), WORD(i + 1), 0xaa)
#define FOUR(i) _mm256_blend_epi32(TWO(i), TWO(i + 2), 0xcc)
    return (vec)_mm256_blend_epi32(FOUR(0), FOUR(4), 0xf0);
#else
    return vec_lookup(places, memory->first, INT32_MAX);
#endif
}

/* An address, a mask and a value for each store. */
INLINE void commit(const struct memory *memory, const vec *stores, int count)
{
    for (const vec *store = stores; store < stores + 3 * count; store += 3) {
        const vec places = store[0] + memory->homes;
        for (unsigned some = vec_sign_bits(MASK(store[1] != 0)); some; some &= some - 1) {
            const int i = __builtin_ctz(some);
            int32_t *word = memory->first + ((const int32_t *)&places)[i];
            *word = *word & ~((const int32_t *)&store[1])[i] | ((const int32_t *)&store[2])[i];
        }
    }
}

/* An outermost loop. It sees nothing of a lane but its memory and its held words, of which word 0
 * is a mask of those that have a round to come. */
struct loop {
    /* Takes one vector round, or two, until neither has a round to come. */
    void (*run)(const int32_t *settings, vec *const held[2], const struct memory memory[2]);
    int held_words, read_count, write_count;
    const int *reads, *writes; /* the held words that go into it, and those that come out */
};

/* Some vectors. Each pair has its held words side by side. The strides are in vectors. */
struct group {
    const int32_t *settings;
    vec *held;
    const vec *memory;
    ptrdiff_t pair_stride, memory_stride;
    int memory_words, count;
};

INLINE vec *held_of(struct group group, const struct loop *loop, int vector)
{
    return group.held + vector / 2 * group.pair_stride + vector % 2 * loop->held_words;
}

INLINE struct memory memory_in(struct group group, int vector)
{
    return memory_at(group.memory + vector * group.memory_stride, group.memory_words);
}

INLINE void loop_in_place(struct group group, const struct loop *loop)
{
    for (int i = 0; i < group.count; i += 2) {
        const int j = i + (i + 1 < group.count);
        loop->run(group.settings, (vec *[]){held_of(group, loop, i), held_of(group, loop, j)},
                  (struct memory[]){memory_in(group, i), memory_in(group, j)});
    }
}

/* For up to two vectors' worth of lanes. The last fills its vector, and does all twice alike. */
NOINLINE void loop_packed(struct group group, const struct loop *loop, const int *lanes, int count)
{
    vec packed[2][loop->held_words];
    struct memory memory[2] = {memory_in(group, 0), memory_in(group, 0)};
    int32_t *own[2 * LANES];
    const int vectors = count > LANES ? 2 : 1;
    for (int i = 0; i < vectors * LANES; i++) {
        const unsigned lane = lanes[i < count ? i : count - 1];
        own[i] = (int32_t *)held_of(group, loop, lane / LANES) + lane % LANES;
        memory[i / LANES].homes[i % LANES] =
            lane / LANES * group.memory_stride * LANES + lane % LANES * group.memory_words;
    }
    for (int v = 0; v < vectors; v++)
        for (const int *word = loop->reads; word < loop->reads + loop->read_count; word++) {
            vec some;
            UNROLLED EACH_LANE(i) some[i] = own[v * LANES + i][*word * LANES];
            packed[v][*word] = some;
        }
    loop->run(group.settings, (vec *[]){packed[0], packed[vectors - 1]}, memory);
    for (int i = 0; i < count; i++)
        for (const int *word = loop->writes; word < loop->writes + loop->write_count; word++)
            own[i][*word * LANES] = ((const int32_t *)&packed[i / LANES][*word])[i % LANES];
}

/* Where few lanes loop they are packed, so that the others do not pay for it. */
NOINLINE void go_round(struct group group, const struct loop *loop)
{
    int lanes[group.count * LANES], total = 0, busy = 0;
    for (int v = 0; v < group.count; v++) {
        unsigned some = vec_sign_bits(held_of(group, loop, v)[0]);
        busy += some != 0;
        for (; some; some &= some - 1)
            lanes[total++] = v * LANES + __builtin_ctz(some);
    }
    if (busy <= 2 * (total + LANES - 1) / LANES || group.count <= 2)
        return loop_in_place(group, loop);
    for (int done = 0; done < total; done += 2 * LANES)
        loop_packed(group, loop, lanes + done, total - done < 2 * LANES ? total - done : 2 * LANES);
}
