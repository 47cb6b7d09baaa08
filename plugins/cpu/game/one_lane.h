/* The stages of kernel/sequencer.h for a game in C, whose blocks are single lanes. A game needs no
 * Yosys, so this stands in for the template's `lane_*` modules.
 *
 * The generated file that includes this defines the game's sizes and types, and `store_columns`.
 * The game is compiled apart, so none of these names can meet its own. */
#pragma once

#include <string.h>

#include "fpga_gym.h"
#include "kernel.h"

void fpga_gym_game_reset(void *state, const void *options, fpga_gym_rng *rng);
bool fpga_gym_game_tick(void *state, const void *options, const void *action, fpga_gym_rng *rng,
                        float *reward);
void fpga_gym_game_observe(const void *state, const void *options, void *obs, void *info);

#define RNG(lane) ((fpga_gym_rng *)(lane)->rng)

struct block {
    const struct command *command;
    const struct settings *settings;
    struct lane *lane;
    size_t first;
    int count;
};

typedef bool lane_set[1];

struct ends {
    lane_set before, terminated, truncated;
};

static bool is_enabled(struct block block)
{
    return !block.command->mask || block.command->mask[block.first];
}

static void add_enabled(lane_set set, struct block block) { *set = is_enabled(block); }

/* `rng_seed` of random_pkg.sv. */
static void seed(struct block block)
{
    if (!is_enabled(block))
        return;
    const uint64_t seed = ((const uint64_t *)block.command->input)[block.first];
    *block.lane = (struct lane){.rng = {seed, seed >> 32, 0x85a308d3, 0x243f6a88}, .ended = true};
    uint32_t *v = block.lane->rng;
    for (int round = 0; round < 6; round++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = fpga_gym_rotate(v[1], 5) ^ v[0];
        v[3] = fpga_gym_rotate(v[3], 8) ^ v[2];
        v[0] = fpga_gym_rotate(v[0], 16) + v[3];
        v[2] += v[1];
        v[1] = fpga_gym_rotate(v[1], 7) ^ v[2];
        v[3] = fpga_gym_rotate(v[3], 13) ^ v[0];
        v[2] = fpga_gym_rotate(v[2], 16);
    }
}

static void step(struct block block, struct ends *ends)
{
    const struct command *command = block.command;
    const struct settings *settings = block.settings;
    struct lane *lane = block.lane;
    game_action_t action[ACTION_COUNT];
    for (int i = 0; i < ACTION_COUNT; i++)
        action[i] = ((const action_t *)command->input)[block.first * ACTION_COUNT + i];

    double sum[PLAYERS] = {0};
    const uint32_t ticks = is_enabled(block) ? settings->frame_skip : 0;
    *ends->before = ticks && lane->ended;
    for (uint32_t tick = 0; tick < ticks && !lane->ended; tick++) {
        float reward[PLAYERS] = {0};
        *ends->terminated =
            fpga_gym_game_tick(lane->state, settings->options, action, RNG(lane), reward);
        for (int player = 0; player < PLAYERS; player++)
            sum[player] += reward[player % REWARDS];
        lane->elapsed += lane->elapsed != INT32_MAX;
        *ends->truncated = settings->time_limit && lane->elapsed >= settings->time_limit;
        lane->ended = *ends->terminated || *ends->truncated;
    }

    for (size_t player = 0, at = block.first * PLAYERS; player < PLAYERS; player++, at++) {
        if (command->reward_is_double)
            ((double *)command->reward)[at] = (float)sum[player];
        else
            ((float *)command->reward)[at] = sum[player];
    }
    command->terminated[block.first] = *ends->terminated;
    command->truncated[block.first] = *ends->truncated;
}

static void observe(struct block block, char *const *columns, size_t row)
{
    uint64_t obs[OBS_BYTES / 8 + 1] = {0}, info[INFO_BYTES / 8 + 1] = {0};
    fpga_gym_game_observe(block.lane->state, block.settings->options, obs, info);
    store_columns(columns, row, (const char *)obs, (const char *)info);
}

static void restart(struct block block, const lane_set chosen, size_t *final_row)
{
    if (!*chosen)
        return;
    if (final_row) {
        observe(block, block.command->final_columns, *final_row);
        block.command->final_lanes[(*final_row)++] = block.first;
    }
    fpga_gym_game_reset(block.lane->state, block.settings->options, RNG(block.lane));
    block.lane->elapsed = block.lane->ended = 0;
}

static void show(struct block block) { observe(block, block.command->columns, block.first); }

#include "sequencer.h"

static size_t run(const struct command *command, size_t begin, size_t end)
{
    _Alignas(8) struct settings settings;
    if (command->op != OP_SEED)
        memcpy(&settings, command->settings, sizeof settings);
    struct lane *lanes = command->state;
    size_t final_row = begin;
    for (size_t row = begin; row < end; row++)
        run_block((struct block){command, &settings, lanes + row, row, 1}, &final_row);
    return final_row - begin;
}

/* What is above, and as much again for the game's own copies. */
#define STACK_BYTES                                                                                \
    (2 * (sizeof(struct lane) + sizeof(struct settings) + sizeof(game_action_t[ACTION_COUNT]) +    \
          OBS_BYTES + INFO_BYTES))

EXPORT_KERNEL(1, 0);
