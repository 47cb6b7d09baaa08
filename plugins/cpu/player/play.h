/* One thread's share of a job. It keeps a GROUP of vectors busy, and gives a lane the next episode
 * as soon as its last has ended. Episodes are numbered member by member. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "network.h"

#define PUBLIC __attribute__((visibility("default")))
#define TABLE_LANES (GROUP * LANES)
#define MEMORY_IN(job, vectors, lane)                                                              \
    memory_of(vectors, LANES, (job)->lane_words, (job)->memory_words, lane)

struct table {
    struct job *job;
    const struct vectors *env;
    vec *lanes, *own, *seen, *actions, *rewards;
    struct mind *minds;

    uint64_t playing; /* a bit for each lane */
    int64_t episode[TABLE_LANES], first_step[TABLE_LANES], steps;
    double (*returns)[TABLE_LANES]; /* for each seat */
    group luck;

    /* Episodes are started a whole vector at a time, and wait here for a lane. */
    vec *waiting, *waiting_own;
    const int32_t *rows[LANES]; /* of `own` */
    uint64_t seeds[LANES];
    int64_t members[LANES], first_waiting;
    int seated, started, unreported;
};

INLINE void give_row(vec *vectors, int words, unsigned lane, const int32_t *restrict row)
{
    int32_t *restrict to = words_of(vectors, words, lane);
    for (int word = 0; word < words; word++)
        to[word * LANES] = row[word];
}

/* False when the job has no more. */
static bool start_more(struct table *table)
{
    struct job *job = table->job;
    int64_t first = __atomic_fetch_add(&job->taken, LANES, __ATOMIC_RELAXED);
    __atomic_fetch_add(&job->done, table->unreported, __ATOMIC_RELAXED);
    table->unreported = 0;
    if (first >= job->total)
        return false;
    int64_t member = first / job->episodes, episode = first % job->episodes;
    EACH_LANE(i) {
        table->seeds[i] = ((const uint64_t *)job->seeds)[episode];
        table->members[i] = member;
        if (job->varies) {
            table->rows[i] = (const int32_t *)job->own + episode * job->own_words;
            give_row(table->waiting_own, job->own_words, i, table->rows[i]);
        }
        if (++episode == job->episodes)
            episode = 0, member++;
    }
    table->env->start(job->settings, table->waiting_own, table->seeds, table->waiting);
    table->first_waiting = first;
    table->seated = 0;
    table->started = MIN(job->total - first, LANES);
    return true;
}

static void begin_episode(struct table *table, int lane)
{
    const struct job *job = table->job;
    if (table->seated == table->started && !start_more(table))
        return;
    const int next = table->seated++, words = job->lane_words;
    const int32_t *restrict from = (const int32_t *)table->waiting + next;
    int32_t *restrict to = words_of(table->lanes, words, lane);
    for (int word = 0; word < words - job->memory_words; word++)
        to[word * LANES] = from[word * LANES];
    if (job->memory_words)
        memcpy(MEMORY_IN(job, table->lanes, lane), MEMORY_IN(job, table->waiting, next),
               4 * job->memory_words);
    if (job->varies)
        give_row(table->own, job->own_words, lane, table->rows[next]);
    for (int seat = 0; seat < job->seat_count; seat++) {
        become(&table->minds[seat], lane, table->members[next]);
        table->returns[seat][lane] = 0;
    }
    ((uint32_t *)table->luck)[lane] = table->seeds[next] ^ table->seeds[next] >> 32;
    table->episode[lane] = table->first_waiting + next;
    table->first_step[lane] = table->steps;
    table->playing |= 1ull << lane;
}

static void end_episode(struct table *table, int lane)
{
    const struct job *job = table->job;
    const int64_t episode = table->episode[lane];
    for (int seat = 0; seat < job->seat_count; seat++)
        ((double *)job->returns)[episode * job->seat_count + seat] = table->returns[seat][lane];
    ((int64_t *)job->lengths)[episode] = table->steps - table->first_step[lane];
    table->playing &= ~(1ull << lane);
    table->unreported++;
}

INLINE void add_rewards(double *sums, const vec *rewards)
{
    typedef VECTOR(float, LANES / 2) floats;
    typedef VECTOR(double, LANES / 2) doubles;
    UNROLLED for (int half = 0; half < 2; half++)
        ((doubles *)sums)[half] += CONVERT(((const floats *)rewards)[half], doubles);
}

/* The first to call this is the one that is told of. */
static void refuse(struct job *job, int seat, int guard, float value)
{
    if (!__atomic_exchange_n(&job->has_strayed, true, __ATOMIC_RELAXED))
        job->stray_seat = seat, job->stray_guard = guard, job->stray = value;
    __atomic_store_n(&job->stopped, true, __ATOMIC_RELAXED);
}

/* After a seat has acted, refuses what `Network.act` would. */
NOINLINE void watch(struct table *table, struct sight sight, int seat)
{
    const struct mind *mind = &table->minds[seat];
    const struct element *guards = mind->seat->guards;
    for (int i = 0; i < mind->seat->guard_count; i++) {
        reals numbers;
        read_reals(numbers, sight, guards + i);
        const uint64_t lanes = strays(numbers, guards + i) & table->playing;
        if (lanes)
            refuse(table->job, seat, i, ((const float *)numbers)[__builtin_ctzll(lanes)]);
    }
    if (mind->saturated & table->playing)
        refuse(table->job, seat, -1, 0);
}

/* With turns, every seat thinks about every lane, and the one whose turn it is there is heeded. */
static void choose_actions(struct table *table)
{
    const struct job *job = table->job;
    const struct sight sight = {table->seen, job->seen_words};
    const int each = job->action_count / job->players;
    for (int seat = 0; seat < job->seat_count; seat++) {
        struct mind *mind = &table->minds[seat];
        if (job->turn) {
            group moves;
            act(mind, sight, table->luck, 0, moves, 1);
            EACH_IN_GROUP(g) {
                vec heeded = field(sight, g, job->turn) == seat;
                table->actions[g] = vec_select(heeded, moves[g], table->actions[g]);
            }
        } else {
            act(mind, sight, table->luck, seat, table->actions + seat * each, job->action_count);
        }
        if (__builtin_expect(mind->may_stray || mind->saturated, false))
            watch(table, sight, seat);
    }
}

/* Returns the lanes whose episodes ended. */
static uint64_t step(struct table *table)
{
    const struct job *job = table->job;
    uint64_t ended;
    table->env->look(job->settings, table->own, table->lanes, table->seen, GROUP);
    choose_actions(table);
    table->env->step(job->settings, table->own, table->lanes, table->actions, table->rewards,
                     &ended, GROUP);
    for (int seat = 0; seat < job->seat_count; seat++)
        EACH_IN_GROUP(g)
            add_rewards(table->returns[seat] + g * LANES, &table->rewards[g * job->players + seat]);
    EACH_IN_GROUP(g) table->luck[g] += (int32_t)LUCK_PER_STEP;
    table->steps++;
    return ended & table->playing;
}

/* Takes the next part of a block of memory. From NULL, it only adds up the parts' sizes. */
static void *part_of(char *block, size_t *used, size_t bytes)
{
    size_t start = *used;
    *used += (bytes + 63) / 64 * 64;
    return block ? block + start : NULL;
}

#define PART(count, type) part_of(block, &used, (size_t)(count) * sizeof(type))

static size_t lay_out(struct table *table, char *block)
{
    const struct job *job = table->job;
    size_t used = 0;
    table->lanes = PART(job->lane_words, group);
    table->own = PART(job->own_words, group);
    table->waiting_own = PART(job->own_words, vec);
    table->seen = PART(job->seen_words, group);
    table->actions = PART(job->action_count, group);
    table->rewards = PART(job->players, group);
    table->waiting = PART(job->lane_words, vec);
    table->returns = PART(job->seat_count, double[TABLE_LANES]);
    table->minds = PART(job->seat_count, struct mind);
    for (int i = 0; i < job->seat_count; i++) {
        const struct seat *seat = (const struct seat *)job->seats + i;
        struct mind mind = {seat, .words = PART(seat->is_shared ? 0 : seat->word_count, group)};
        mind.values = PART(seat->widest / 2, group);
        mind.next_values = PART(seat->widest / 2, group);
        mind.sums = PART(seat->widest, group);
        if (block)
            table->minds[i] = mind;
    }
    return used;
}

/* False if there was no memory. */
PUBLIC int play(struct job *job)
{
    struct table table = {job, job->vectors};
    const size_t bytes = lay_out(&table, NULL);
    char *block = aligned_alloc(64, bytes);
    if (!block)
        return false;
    lay_out(&table, memset(block, 0, bytes));
    EACH_LANE(i) give_row(table.waiting_own, job->own_words, i, job->own);
    for (int lane = 0; lane < TABLE_LANES; lane++) {
        give_row(table.own, job->own_words, lane, job->own);
        for (int seat = 0; seat < job->seat_count; seat++)
            copy_member(&table.minds[seat], lane);
        begin_episode(&table, lane);
    }
    while (table.playing && !__atomic_load_n(&job->stopped, __ATOMIC_RELAXED))
        for (uint64_t ended = step(&table); ended; ended &= ended - 1) {
            end_episode(&table, __builtin_ctzll(ended));
            begin_episode(&table, __builtin_ctzll(ended));
        }
    free(block);
    return true;
}
