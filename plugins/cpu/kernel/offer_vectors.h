/* Fills in `struct vectors`. It is included after range.h, and uses its parts. */
#pragma once

#include "vectors.h"

INLINE struct terms terms_of(const int32_t *settings, const vec *own)
{
    return (struct terms){settings, (const own_words *)own, 1};
}

static void start_vector(const int32_t *settings, const vec *own, const uint64_t *seeds, vec *words)
{
    vec seed[2] = {load_word(seeds, 2, 0, LANES), load_word(seeds, 2, 1, LANES)};
    seed_vector(vec_splat(-1), seed, words);
    reset(settings, own, words, words);
}

static void look_group(const int32_t *restrict settings, const vec *restrict own,
                       const vec *restrict words, vec *restrict seen, int count)
{
#define LOOK_OF(i) settings, own + (i) * OWN_WORDS, words + (i) * LANE_WORDS, seen + (i) * SEEN_WORDS
    for (int i = 0; i < count; i += OBSERVE_SPAN)
        lane_observe(LOOK_OF(i), LOOK_OF(PARTNER(i, count)));
}

static void step_group(const int32_t *settings, const vec *own, vec *words, const vec *actions,
                       vec *rewards, uint64_t *ended, int count)
{
    struct turn turns[GROUP];
    for (int i = 0; i < count; i++) {
        turns[i].enable = vec_splat(-1);
        memcpy(turns[i].action, actions + i * ACTION_COUNT, sizeof turns[i].action);
        UNROLLED for (int word = 0; word < TALLY_WORDS; word++)
            turns[i].tally[word] = vec_splat(0);
    }
    take_turns(terms_of(settings, own), (lanes *)words, turns, count);
    *ended = 0;
    for (int i = 0; i < count; i++) {
        vec terminated, truncated, alarm = {0};
        lane_report(turns[i].tally, rewards + i * PLAYERS, &terminated, &truncated);
        if (FAULTS)
            lane_fault(settings, own + i * OWN_WORDS, words + i * LANE_WORDS, &alarm);
        UNROLLED for (int player = i * PLAYERS; player < (i + 1) * PLAYERS; player++)
            rewards[player] = vec_select(alarm != 0, alarm, rewards[player]);
        *ended |= (uint64_t)vec_sign_bits(terminated | truncated | (alarm != 0)) << i * LANES;
    }
}

__attribute__((visibility("default")))
const struct vectors fpga_gym_vectors = {start_vector, look_group, step_group};

__attribute__((visibility("default"))) const size_t fpga_gym_stack_bytes = STACK_BYTES;
__attribute__((visibility("default"))) const int fpga_gym_faults = FAULTS;
