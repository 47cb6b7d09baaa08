/* `Network.act` of the core, on a GROUP of vectors with a lane in each element.
 *
 * A network that all lanes share is read in place. In a population each lane has its own copy of
 * its member's words, so any lane can take any episode. */
#pragma once

#include "pairs.h"
#include "vectors.h"

#define EACH_IN_GROUP(g) UNROLLED for (int g = 0; g < GROUP; g++)

typedef vec group[GROUP];

/* One seat's part of what a thread works on. */
struct mind {
    const struct seat *seat;
    int64_t member[GROUP * LANES];
    group *words; /* the lanes' copies, unless the network is shared */
    group *values, *next_values, *sums;
    bool may_stray;     /* an input was as large as the seat's `safe_size`, in the last thought */
    uint64_t saturated; /* the lanes in which a guarded layer was, in the last thought */
};

struct sight {
    const vec *seen;
    int words; /* of each vector */
};

INLINE vec word_at(const void *words, bool shared, size_t index, int g)
{
    return shared ? vec_splat(((const int32_t *)words)[index]) : ((const group *)words)[index][g];
}

/* The bits of an element, with its sign. */
INLINE vec field(struct sight sight, int g, const struct element *element)
{
    vec top = sight.seen[g * sight.words + element->bit / 32]
              << (32 - element->bit % 32 - element->bits);
    return element->is_signed ? top >> (32 - element->bits) : vec_shr(top, 32 - element->bits);
}

typedef fvec reals[GROUP];

INLINE void read_reals(reals numbers, struct sight sight, const struct element *element)
{
    const vec *words = sight.seen + (unsigned)element->bit / 32;
    if (element->is_float)
        EACH_IN_GROUP(g) numbers[g] = (fvec)words[g * sight.words];
    else
        EACH_IN_GROUP(g) numbers[g] = CONVERT(field(sight, g, element), fvec);
}

/* The lanes whose numbers `Inputs.require_in_range` would refuse. */
static uint64_t strays(const reals numbers, const struct element *guard)
{
    const float least = guard->low - 1, most = guard->high + 1;
    uint64_t lanes = 0;
    EACH_IN_GROUP(g) {
        fvec scaled = numbers[g] * guard->scale;
        lanes |= (uint64_t)vec_sign_bits(~((scaled >= least) & (scaled <= most))) << g * LANES;
    }
    return lanes;
}

/* Scaled and rounded, but not yet held. `largest` is twice the greatest size so far. */
INLINE void read_input(group input, struct sight sight, const struct element *element, vec *largest)
{
    reals numbers;
    read_reals(numbers, sight, element);
    EACH_IN_GROUP(g) {
        vec twice = (vec)(numbers[g] * (2 * element->scale));
        /* As integers, the sizes of floats are in order, and NaN is the greatest. */
        vec size = vec_min(twice & INT32_MAX, (vec)((fvec){0} + 2.0f * MOST));
        vec halves = CONVERT((fvec)size, vec);
        *largest = vec_max(*largest, halves);
        input[g] = negate_if(twice >> 31, (halves + 1) >> 1);
    }
}

static void read_numbers(struct mind *mind, struct sight sight)
{
    vec largest = {0};
    const int count = mind->seat->number_count;
    group *restrict pairs = mind->values;
    for (int i = 0; i < count; i += 2, pairs++) {
        const struct element *a = (const struct element *)mind->seat->numbers + i;
        const struct element *b = a + (i + 1 < count); /* or its weights are 0 */
        const vec lows = vec_splat(a->low & 0xffff | b->low << 16);
        const vec highs = vec_splat(a->high & 0xffff | b->high << 16);
        group first, second;
        read_input(first, sight, a, &largest);
        read_input(second, sight, b, &largest);
        EACH_IN_GROUP(g)
            (*pairs)[g] = half_min(half_max(pair_of(first[g], second[g]), lows), highs);
    }
    mind->may_stray = vec_sign_bits(largest >= 2 * mind->seat->safe_size);
}

/* The rows that one lane's one-hot elements and flags choose, summed for LANES outputs. */
INLINE vec chosen_rows(const struct seat *seat, const int16_t *rows, const int32_t *seen)
{
    vec sum = {0};
    VECTOR(int16_t, LANES) row;
#define ADD_ROW(n) memcpy(&row, rows + (n) * seat->row_width, sizeof row), sum += CONVERT(row, vec)
#define BITS_OF(e) ((uint32_t)seen[(e)->bit / 32 * LANES] >> (e)->bit % 32 << (32 - (e)->bits))
    for (const struct element *e = seat->hot, *end = e + seat->hot_count; e < end; e++) {
        int spare = 32 - e->bits;
        int32_t value = e->is_signed ? (int32_t)BITS_OF(e) >> spare : BITS_OF(e) >> spare;
        ADD_ROW(e->row + (value < e->low ? 0 : MIN(value, e->high) - e->low));
    }
    for (const struct element *e = seat->flags, *end = e + seat->flag_count; e < end; e++)
        for (uint32_t bits = BITS_OF(e) >> (32 - e->bits); bits; bits &= bits - 1)
            ADD_ROW(e->row + __builtin_ctz(bits));
    return sum * ONE;
}

/* Starts the first layer's sums from those rows, which skips all of the inputs that are 0. */
static void add_rows(const struct mind *mind, struct sight sight, int outputs)
{
    const struct seat seat = *mind->seat;
    for (int lane = 0; lane < GROUP * LANES; lane++) {
        const int32_t *seen = (const int32_t *)&sight.seen[lane / LANES * sight.words];
        const int16_t *rows = seat.rows;
        rows += mind->member[lane] * seat.row_count * seat.row_width;
        for (int first = 0; first < outputs; first += LANES) {
            vec sum = chosen_rows(&seat, rows + first, seen + lane % LANES);
            UNROLLED EACH_LANE(i)
                ((int32_t *)mind->sums[first + i])[lane] = sum[i];
        }
    }
}

enum { RAW = -1 }; /* in place of the last layer's activation */

/* What the loops are compiled apart for. */
struct form {
    bool shared, fused;
};

/* From `values` to `next_values`, or to `sums` if RAW. Two outputs at a time make a pair. */
INLINE void multiply(const struct mind *mind, struct layer layer, const void *words, size_t at,
                     bool has_rows, struct form form, int activation)
{
    const group *restrict values = mind->values;
    group *restrict next = mind->next_values, *restrict kept = mind->sums, shifts;
    const bool shared = form.shared;
    const int least = layer.activation == RELU ? 0 : -MOST;
    EACH_IN_GROUP(g) shifts[g] = word_at(words, shared, at, g);
    at++;
    for (size_t output = 0; output < layer.outputs; output += 2) {
        group low, high;
        EACH_IN_GROUP(g) {
            low[g] = word_at(words, shared, at, g);
            high[g] = word_at(words, shared, at + 1, g);
        }
        at += 2;
        if (has_rows)
            EACH_IN_GROUP(g) low[g] += kept[output][g], high[g] += kept[output + 1][g];
        for (size_t pair = 0; pair < layer.pairs; pair++, at += 2)
            EACH_IN_GROUP(g) {
                vec value = values[pair][g];
                KEEP_IN_REGISTER(value);
                low[g] = add_dot(low[g], value, word_at(words, shared, at, g), form.fused);
                high[g] = add_dot(high[g], value, word_at(words, shared, at + 1, g), form.fused);
            }
        EACH_IN_GROUP(g) {
            if (activation == RAW)
                kept[output][g] = low[g], kept[output + 1][g] = high[g];
            else if (activation == TANH)
                next[output / 2][g] = tanh_pair(low[g] >> shifts[g], high[g] >> shifts[g]);
            else
                next[output / 2][g] = held_pair(low[g] >> shifts[g], high[g] >> shifts[g], least);
        }
    }
}

/* The lanes that have MOST among those outputs of a ReLU. Only that carries into a half's sign. */
INLINE uint64_t saturated(const group *values, int outputs)
{
    group most = {0};
    vec any = {0};
    uint64_t lanes = 0;
    for (int pair = 0; pair < outputs / 2; pair++)
        EACH_IN_GROUP(g) most[g] = half_max(most[g], values[pair][g]);
    EACH_IN_GROUP(g) any |= most[g] += 0x10001;
    if (vec_sign_bits(any | any << 16))
        EACH_IN_GROUP(g) lanes |= (uint64_t)vec_sign_bits(most[g] | most[g] << 16) << g * LANES;
    return lanes;
}

/* Leaves the outputs in `sums`, and returns where the words after the layers' begin. */
INLINE size_t think_as(struct mind *mind, const void *words, struct form form)
{
    const struct seat *seat = mind->seat;
    size_t at = 0;
    for (int i = 0; i < seat->layer_count; i++) {
        const struct layer layer = ((const struct layer *)seat->layers)[i];
        const bool has_rows = i == 0 && seat->row_count;
        if (i == seat->layer_count - 1)
            multiply(mind, layer, words, at, has_rows, form, RAW);
        else if (layer.activation == TANH)
            multiply(mind, layer, words, at, has_rows, form, TANH);
        else
            multiply(mind, layer, words, at, has_rows, form, RELU);
        if (layer.is_guarded)
            mind->saturated |= saturated(mind->next_values, layer.outputs);
        at += 1 + (size_t)layer.outputs * (1 + layer.pairs);
        group *spent = mind->values;
        mind->values = mind->next_values, mind->next_values = spent;
    }
    return at;
}

NOINLINE size_t think(struct mind *mind, struct sight sight)
{
    const struct seat *seat = mind->seat;
    mind->saturated = 0;
    read_numbers(mind, sight);
    if (seat->row_count)
        add_rows(mind, sight, ((const struct layer *)seat->layers)->outputs);
    if (CAN_FUSE && seat->may_fuse)
        return seat->is_shared ? think_as(mind, seat->words, (struct form){true, true})
                               : think_as(mind, mind->words, (struct form){false, true});
    return seat->is_shared ? think_as(mind, seat->words, (struct form){true, false})
                           : think_as(mind, mind->words, (struct form){false, false});
}

INLINE vec draw(vec luck, int number)
{
    static const uint32_t mixers[] = {LUCK_MIXERS};
    uvec word = (uvec)luck + number * LUCK_PER_DRAW;
    for (int i = 0; i < 2; i++)
        word = (word ^ word >> 16) * mixers[i];
    return (vec)(word ^ word >> 16);
}

INLINE vec is_legal(const struct seat *seat, struct sight sight, int g, int action)
{
    int bit = seat->mask_bit + action * seat->mask_stride;
    if (!seat->mask_stride)
        return vec_splat(-1);
    return vec_shl(sight.seen[g * sight.words + bit / 32], 31 - bit % 32) >> 31;
}

INLINE vec best(const struct mind *mind, struct sight sight, int g)
{
    vec choice = {0}, top = vec_splat(INT32_MIN);
    for (int i = 0; i < mind->seat->outputs; i++) {
        vec wins = is_legal(mind->seat, sight, g, i) & (mind->sums[i][g] > top);
        top = vec_select(wins, mind->sums[i][g], top);
        choice = vec_select(wins, vec_splat(i), choice);
    }
    return choice;
}

INLINE vec ones_in(vec word)
{
    word -= vec_shr(word, 1) & 0x55555555;
    word = (word & 0x33333333) + (word >> 2 & 0x33333333);
    word = (word + (word >> 4)) & 0x0f0f0f0f;
    word += word >> 8;
    return (word + (word >> 16)) & 63;
}

/* Word `i` of a mask that has `count` flags, one in each bit. */
INLINE vec flags_at(const vec *words, int i, int count)
{
    return words[i] & (int32_t)(~0u >> (32 - MIN(count - 32 * i, 32)));
}

/* It finds the word that has the chosen flag, and then halves that word five times. */
NOINLINE vec any_set(const vec *words, int count, vec drawn)
{
    vec total = {0}, word = {0}, choice = {0}, below = {0};
    for (int i = 0; 32 * i < count; i++)
        total += ones_in(flags_at(words, i, count));
    vec skipped = vec_mul_unsigned(drawn, total, 32);
    for (int i = 0; 32 * i < count; i++) {
        vec reached = skipped >= 0, flags = flags_at(words, i, count);
        word = vec_select(reached, flags, word);
        choice = vec_select(reached, vec_splat(32 * i), choice);
        below = vec_select(reached, skipped, below);
        skipped -= ones_in(flags);
    }
    UNROLLED for (int half = 16; half; half /= 2) {
        vec low = ones_in(word & ((1 << half) - 1)), is_high = below >= low;
        word = vec_select(is_high, vec_shr(word, half), word);
        choice += is_high & half;
        below -= is_high & low;
    }
    return choice & (total != 0);
}

INLINE vec any_legal(const struct seat *seat, struct sight sight, int g, vec drawn)
{
    if (!seat->mask_stride)
        return vec_mul_unsigned(drawn, vec_splat(seat->outputs), 32);
    if (seat->mask_stride == 1 && seat->mask_bit % 32 == 0)
        return any_set(sight.seen + g * sight.words + seat->mask_bit / 32, seat->outputs, drawn);
    vec count = {0}, choice = {0};
    for (int i = 0; i < seat->outputs; i++)
        count -= is_legal(seat, sight, g, i);
    vec skipped = vec_mul_unsigned(drawn, count, 32);
    for (int i = 0; i < seat->outputs; i++) {
        vec legal = is_legal(seat, sight, g, i);
        choice = vec_select(legal & (skipped == 0), vec_splat(i), choice);
        skipped += legal;
    }
    return choice;
}

/* `at` is where the words have the outputs' scale, and then each one's bounds. */
INLINE vec continuous(const struct mind *mind, size_t at, int g, int output, vec drawn)
{
    const bool shared = mind->seat->is_shared;
    const void *words = shared ? mind->seat->words : (void *)mind->words;
    vec low = word_at(words, shared, at + 1 + 2 * output, g);
    vec high = word_at(words, shared, at + 2 + 2 * output, g);
    vec whole = mind->seat->layer_count ? held(mind->sums[output][g], low, high)
                                        : low + vec_mul_unsigned(drawn, high - low, 32);
    return (vec)(CONVERT(whole, fvec) * (fvec)word_at(words, shared, at, g));
}

/* Writes one player's actions, `stride` words apart for each vector. */
static void act(struct mind *mind, struct sight sight, const group luck, int player, vec *actions,
                int stride)
{
    const struct seat *seat = mind->seat;
    const bool is_random = !seat->layer_count;
    const size_t at = is_random ? 0 : think(mind, sight);
    const int count = seat->is_continuous ? seat->outputs : 1;
    for (int i = 0; i < count; i++)
        EACH_IN_GROUP(g) {
            vec drawn = is_random ? draw(luck[g], player * count + i) : (vec){0};
            actions[g * stride + i] = seat->is_continuous ? continuous(mind, at, g, i, drawn)
                                      : is_random         ? any_legal(seat, sight, g, drawn)
                                                          : best(mind, sight, g);
        }
}

/* Gives a lane the words of its member. */
static void copy_member(struct mind *mind, int lane)
{
    const size_t count = mind->seat->is_shared ? 0 : mind->seat->word_count;
    const int32_t *restrict from = (const int32_t *)mind->seat->words + mind->member[lane] * count;
    int32_t *restrict to = (int32_t *)mind->words + lane;
    _Pragma("GCC unroll 8") for (size_t i = 0; i < count; i++)
        to[i * GROUP * LANES] = from[i];
}

static void become(struct mind *mind, int lane, int64_t member)
{
    if (!mind->seat->is_shared && mind->member[lane] != member) {
        mind->member[lane] = member;
        copy_member(mind, lane);
    }
}
