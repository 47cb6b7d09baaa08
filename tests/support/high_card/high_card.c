/* Two players each show a number. The higher takes the difference, and three rounds end it. */
#include "fpga_gym.h"

enum { PLAYERS = 2, ROUNDS = 3 };

typedef struct {
    uint8_t shown;
    int8_t won;
} high_card_round;

typedef struct {
    uint8_t round, luck;
    high_card_round rounds[PLAYERS][ROUNDS];
} high_card_state;

typedef struct {
    uint8_t stake;
} high_card_options;

typedef struct {
    int8_t score[PLAYERS];
} high_card_info;

void high_card_reset(high_card_state *state, const high_card_options *options, fpga_gym_rng *rng)
{
    *state = (high_card_state){.luck = fpga_gym_below(rng, 100)};
}

bool high_card_tick(high_card_state *state, const high_card_options *options, const int64_t *shown,
                    fpga_gym_rng *rng, float *reward)
{
    for (int i = 0; i < PLAYERS; i++) {
        reward[i] = options->stake * (shown[i] - shown[1 - i]);
        state->rounds[i][state->round] = (high_card_round){shown[i], reward[i]};
    }
    return ++state->round == ROUNDS;
}

void high_card_observe(const high_card_state *state, const high_card_options *options, uint8_t *obs,
                       high_card_info *info)
{
    for (int i = 0; i < PLAYERS; i++) {
        *obs++ = i;
        *obs++ = state->round;
        *obs++ = state->luck;
        for (int round = 0; round < ROUNDS; round++)
            info->score[i] += state->rounds[i][round].won;
    }
}
