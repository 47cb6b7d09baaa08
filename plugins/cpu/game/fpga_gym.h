/* The interface for games in C or C++, version 1.
 *
 * For a Design called NAME, the first of its sources defines these:
 *
 *   void NAME_reset(NAME_state *state, [options,] fpga_gym_rng *rng);
 *   bool NAME_tick(NAME_state *state, [options,] ACTION action, fpga_gym_rng *rng, float *reward);
 *   void NAME_observe(const NAME_state *state, [options,] OBS *obs [, NAME_info *info]);
 *
 * [options,] is `const NAME_options *options`. It and `info` are there if the Design has them.
 * ACTION is int64_t or float or, for an array, a pointer to const ones. OBS is NAME_obs for a
 * Struct, and else the type of one element. `reward` has an element for each player, or one if they
 * share it. It, `obs` and `info` start as zeros. `tick` returns whether the episode has terminated.
 *
 * Threads run different lanes at once, and a snapshot holds only the state. So keep all that
 * changes in the state, with no pointers, draw only from `rng`, and let no exception out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FPGA_GYM_INTERFACE 1

/* A lane's random stream: xoshiro128++, as in the Verilog. Each draw takes one word of it. */
typedef struct {
    uint32_t words[4];
} fpga_gym_rng;

static inline uint32_t fpga_gym_rotate(uint32_t word, int places)
{
    return word << places | word >> (32 - places);
}

/* 32 random bits. */
static inline uint32_t fpga_gym_word(fpga_gym_rng *rng)
{
    uint32_t *s = rng->words;
    const uint32_t a = s[0], b = s[1], c = s[2] ^ a, d = s[3] ^ b;
    const uint32_t word = fpga_gym_rotate(a + s[3], 7) + a;
    s[0] = a ^ d;
    s[1] = b ^ c;
    s[2] = c ^ b << 9;
    s[3] = fpga_gym_rotate(d, 11);
    return word;
}

/* One of 0 to count - 1. */
static inline uint32_t fpga_gym_below(fpga_gym_rng *rng, uint32_t count)
{
    return (uint32_t)((uint64_t)fpga_gym_word(rng) * count >> 32);
}

/* One of 2**24 evenly spaced numbers in [low, high). */
static inline double fpga_gym_uniform(fpga_gym_rng *rng, double low, double high)
{
    return low + (high - low) * (fpga_gym_word(rng) & 0xffffff) / (1 << 24);
}

/* True with that probability, to the nearest 2**-30. */
static inline bool fpga_gym_chance(fpga_gym_rng *rng, double probability)
{
    return (fpga_gym_word(rng) >> 2) + 0.5 < probability * (1 << 30);
}
