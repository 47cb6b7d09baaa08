/* CartPole-v1 in float32, vectorised by hand: about the least time that a step can take.
 *
 * It does a vector env's whole job: int64 actions in; rows of observations, float64 rewards and
 * flags out; a time limit, and a reset on the step after an episode ends. It checks nothing, writes
 * to the same arrays each time and has a small generator. `count` is a multiple of LANES. */
#include "rows.h"

struct poles {
    fvec x, x_dot, theta, theta_dot;
    vec elapsed, ended;
    uvec random; /* xorshift32 */
};

const int lanes = LANES;

INLINE fvec choose(vec mask, fvec a, fvec b) { return (fvec)vec_select(mask, (vec)a, (vec)b); }
INLINE fvec magnitude(fvec a) { return (fvec)((vec)a & 0x7fffffff); }

/* From -0.05 to 0.05, out of the top 16 bits. */
INLINE fvec start(uvec bits) { return CONVERT((vec)bits >> 16, fvec) * (0.05f / 32768); }

INLINE uvec draw(uvec *random)
{
    *random ^= *random << 13;
    *random ^= *random >> 17;
    return *random ^= *random << 5;
}

INLINE void store_mask(uint8_t *bytes, vec mask)
{
    for (int i = 0; i < LANES; i += 8)
        memcpy(bytes + i, &SPREAD[vec_sign_bits(mask) >> i & 255], MIN(LANES, 8));
}

void step(struct poles *poles, const int64_t *actions, char *obs, double *rewards,
          uint8_t *terminated, uint8_t *truncated, size_t count)
{
    for (size_t at = 0; at < count; at += LANES, poles++) {
        struct poles p = *poles;
        fvec push = CONVERT(load_word(actions + at, 2, 0, LANES), fvec) * (20 / 1.1f) - 10 / 1.1f;
        fvec square = p.theta * p.theta;
        fvec sine = p.theta * (1 + square * (-1 / 6.0f + square * (1 / 120.0f)));
        fvec cosine = 1 + square * (-0.5f + square * (1 / 24.0f));
        push += 0.05f / 1.1f * p.theta_dot * p.theta_dot * sine;
        fvec spin = (9.8f * sine - cosine * push) / (2 / 3.0f - 0.05f / 1.1f * cosine * cosine);
        fvec pull = push - 0.05f / 1.1f * spin * cosine;

        vec fresh = p.ended;
        uvec first = draw(&p.random), second = draw(&p.random);
        p.x = choose(fresh, start(first), p.x + 0.02f * p.x_dot);
        p.theta = choose(fresh, start(first << 16), p.theta + 0.02f * p.theta_dot);
        p.x_dot = choose(fresh, start(second), p.x_dot + 0.02f * pull);
        p.theta_dot = choose(fresh, start(second << 16), p.theta_dot + 0.02f * spin);
        p.elapsed = (p.elapsed + 1) & ~fresh;
        vec fell = (magnitude(p.x) > 2.4f) | (magnitude(p.theta) > 0.20943951f);
        vec late = p.elapsed >= 500;
        p.ended = fell | late;
        *poles = p;

        vec row[4] = {(vec)p.x, (vec)p.x_dot, (vec)p.theta, (vec)p.theta_dot};
        vec reward = (vec)((fvec){0} + 1) & ~fresh;
        store_words(obs + 16 * at, row, 16, LANES);
        store_doubles(rewards + at, (float *)&reward, LANES);
        store_mask(terminated + at, fell);
        store_mask(truncated + at, late);
    }
}
