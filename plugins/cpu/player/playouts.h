/* One thread's share of the core's `Playouts`. A lane keeps a root until its guide has had enough.
 * Lanes never wait for each other: in one step, some are guided and the rest move at random. */
#pragma once

#include "play.h"

#define EACH_MEMBER(lane, set)                                                                     \
    for (uint64_t left = (set), lane; left && (lane = __builtin_ctzll(left), 1); left &= left - 1)

/* The trees that one thread is working on, and a lane for each. */
struct grove {
    struct outing *job;
    const struct vectors *env;
    const struct guide *guide;
    vec *lanes, *own, *seen, *actions, *rewards;
    uint8_t *legal;

    uint64_t playing, guided; /* a bit for each lane */
    bool failed;
    struct tree *trees[TABLE_LANES];
    const int32_t *roots[TABLE_LANES];
    group luck, steps_left;
    fvec earned[GUIDE_PLAYERS][GROUP], weight[GROUP];
};

/* False when the job has no more. */
static bool take_root(struct grove *grove, unsigned lane)
{
    struct outing *job = grove->job;
    if (grove->trees[lane])
        grove->guide->close(grove->trees[lane]);
    const int64_t root = __atomic_fetch_add(&job->taken, 1, __ATOMIC_RELAXED);
    grove->trees[lane] = root < job->total ? grove->guide->open(grove->guide, root) : NULL;
    grove->failed |= root < job->total && !grove->trees[lane];
    if (grove->trees[lane])
        grove->roots[lane] = (const int32_t *)job->roots + root * job->lane_words;
    return grove->trees[lane];
}

static void begin_playout(struct grove *grove, unsigned lane)
{
    const int words = grove->job->lane_words, registers = words - grove->job->memory_words;
    struct luck luck;
    while (!grove->trees[lane] || !grove->guide->start(grove->trees[lane], &luck))
        if (!take_root(grove, lane))
            return;
    int32_t *restrict to = words_of(grove->lanes, words, lane);
    const int32_t *restrict root = grove->roots[lane];
    UNROLLED for (int word = 0; word < RNG_WORDS; word++)
        to[word * LANES] = luck.rng[word];
    for (int word = RNG_WORDS; word < registers; word++)
        to[word * LANES] = root[word];
    if (registers < words)
        memcpy(MEMORY_IN(grove->job, grove->lanes, lane), root + registers, 4 * (words - registers));
    ((int32_t *)grove->luck)[lane] = luck.moves;
    ((int32_t *)grove->steps_left)[lane] = grove->job->horizon;
    grove->playing |= 1ull << lane;
    grove->guided |= 1ull << lane;
}

/* What a lane has earned, after which its sums begin again. */
INLINE void collect(struct grove *grove, unsigned lane, float *earned)
{
    UNROLLED for (int player = 0; player < GUIDE_PLAYERS; player++) {
        earned[player] = ((float *)grove->earned[player])[lane];
        ((float *)grove->earned[player])[lane] = 0;
    }
    ((float *)grove->weight)[lane] = 1;
}

/* A byte for each flag of a lane's mask, whose words have one in each bit or in each byte. */
INLINE const uint8_t *legal_moves(const struct seat *seat, const int32_t *seen, uint8_t *legal)
{
    if (!seat->mask_stride)
        return NULL;
    const int32_t *word = seen + seat->mask_bit / 32 * LANES;
    const bool is_packed = seat->mask_stride == 1;
    for (int at = 0, count = seat->outputs; at < count; at += is_packed ? 32 : 4, word += LANES)
        if (is_packed)
            spread_word((char *)legal + at, word);
        else
            memcpy(legal + at, word, 4);
    return legal;
}

static void ask_guide(struct grove *grove, unsigned lane)
{
    const struct outing *job = grove->job;
    const int32_t *seen = words_of(grove->seen, job->seen_words, lane);
    struct position position = {
        .player = job->seat_count > 1 && seen[job->player_word * LANES] & 1,
        .legal = legal_moves(job->seat, seen, grove->legal),
    };
    for (int word = 0; word < job->seen_words; word++)
        position.key = key_with(position.key, (uint32_t)seen[word * LANES]);
    float earned[GUIDE_PLAYERS];
    collect(grove, lane, earned);
    const struct move move = grove->guide->move(grove->trees[lane], &position, earned);
    *words_of(grove->actions, job->action_count, lane) = move.action;
    grove->guided &= ~((uint64_t)move.is_last << lane);
}

/* Returns the lanes whose playouts are over. */
static uint64_t advance(struct grove *grove)
{
    const struct outing *job = grove->job;
    const struct sight sight = {grove->seen, job->seen_words};
    const int count = (63 - __builtin_clzll(grove->playing)) / LANES + 1; /* the rest are idle */
    uint64_t over;
    grove->env->look(job->settings, grove->own, grove->lanes, grove->seen, count);
    for (int g = 0; g < count; g++) {
        const vec drawn = draw(grove->luck[g], 0);
        grove->actions[g * job->action_count] = any_legal(job->seat, sight, g, drawn);
    }
    EACH_MEMBER(lane, grove->guided) ask_guide(grove, lane);
    grove->env->step(job->settings, grove->own, grove->lanes, grove->actions, grove->rewards,
                     &over, count);
    for (int g = 0; g < count; g++) {
        for (int player = 0; player < job->seat_count; player++) {
            /* volatile, or the product and the sum might be fused */
            volatile fvec gain = grove->weight[g] * (fvec)grove->rewards[g * job->players + player];
            grove->earned[player][g] += gain;
        }
        grove->weight[g] *= job->discount;
        grove->luck[g] += (int32_t)LUCK_PER_STEP;
        grove->steps_left[g] -= 1;
        over |= (uint64_t)vec_sign_bits(grove->steps_left[g] == 0) << g * LANES;
    }
    return over & grove->playing;
}

/* If so its reward is a NaN, which the job keeps, and every thread stops. */
static bool has_gone_wrong(struct grove *grove, unsigned lane)
{
    const int32_t reward = *words_of(grove->rewards, grove->job->players, lane);
    if ((reward & INT32_MAX) <= 0x7f800000)
        return false;
    __atomic_store_n(&grove->job->alarm, reward, __ATOMIC_RELAXED);
    __atomic_store_n(&grove->job->stopped, true, __ATOMIC_RELAXED);
    return true;
}

static void end_playout(struct grove *grove, unsigned lane)
{
    float earned[GUIDE_PLAYERS];
    collect(grove, lane, earned);
    grove->guide->finish(grove->trees[lane], earned);
    grove->playing &= ~(1ull << lane);
    grove->guided &= ~(1ull << lane);
}

static size_t lay_out_grove(struct grove *grove, char *block)
{
    const struct outing *job = grove->job;
    size_t used = 0;
    grove->lanes = PART(job->lane_words, group);
    grove->own = PART(job->own_words, group);
    grove->seen = PART(job->seen_words, group);
    grove->actions = PART(job->action_count, group);
    grove->rewards = PART(job->players, group);
    grove->legal = PART(((const struct seat *)job->seat)->outputs, uint8_t);
    return used;
}

/* False if there was no memory. */
PUBLIC int play_out(struct outing *job)
{
    struct grove grove = {job, job->vectors, job->guide};
    const size_t bytes = lay_out_grove(&grove, NULL);
    char *block = aligned_alloc(64, bytes);
    if (!block)
        return false;
    lay_out_grove(&grove, memset(block, 0, bytes));
    for (int lane = 0; lane < TABLE_LANES; lane++) {
        give_row(grove.own, job->own_words, lane, job->own);
        begin_playout(&grove, lane);
    }
    while (grove.playing && !grove.failed && !__atomic_load_n(&job->stopped, __ATOMIC_RELAXED))
        EACH_MEMBER(lane, advance(&grove)) {
            if (has_gone_wrong(&grove, lane))
                break;
            end_playout(&grove, lane);
            begin_playout(&grove, lane);
        }
    for (int lane = 0; lane < TABLE_LANES; lane++)
        if (grove.trees[lane])
            grove.guide->close(grove.trees[lane]);
    free(block);
    return !grove.failed;
}
