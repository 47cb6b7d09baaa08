/* Catch: a ball falls down a board, and a paddle in the bottom row must be under it. */
#include "fpga_gym.h"

enum { ROWS = 10, COLUMNS = 5 };

typedef struct {
    int8_t ball_row, ball_column, paddle;
} catch_state;

typedef struct {
    double wind; /* the chance that the ball drifts as it falls */
} catch_options;

static int on_board(int column) { return column < 0 ? 0 : column < COLUMNS ? column : COLUMNS - 1; }

void catch_reset(catch_state *state, const catch_options *options, fpga_gym_rng *rng)
{
    *state = (catch_state){.ball_column = fpga_gym_below(rng, COLUMNS), .paddle = COLUMNS / 2};
}

/* Actions 0, 1 and 2 move the paddle left, nowhere and right. */
bool catch_tick(catch_state *state, const catch_options *options, int64_t action,
                fpga_gym_rng *rng, float *reward)
{
    state->paddle = on_board(state->paddle + action - 1);
    if (fpga_gym_chance(rng, options->wind))
        state->ball_column = on_board(state->ball_column + (fpga_gym_below(rng, 2) ? 1 : -1));
    if (++state->ball_row < ROWS - 1)
        return false;
    *reward = state->paddle == state->ball_column ? 1 : -1;
    return true;
}

void catch_observe(const catch_state *state, const catch_options *options, float *obs)
{
    obs[state->ball_row * COLUMNS + state->ball_column] = 1;
    obs[(ROWS - 1) * COLUMNS + state->paddle] = 1;
}
