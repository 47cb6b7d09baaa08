/* The C side of `Playouts` in device.py: how a device asks a search for each playout's first moves.
 *
 * For each root, a device calls `open`; then `start`, some `move`s and `finish` for each playout;
 * and at last `close`. Threads may work on different roots at the same time.
 *
 * `earned` has each player's rewards since the last `move`. It is a float32 sum of products, with
 * no fused rounding: the first step's weight is 1, and each next one `discount` times the last. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GUIDE_PLAYERS 2

struct luck {
    uint32_t rng[4]; /* replaces the generator in the copy of the root */
    uint32_t moves;  /* the seed of the random moves, as `Network.draws` takes it */
};

/* What a lane shows. */
struct position {
    uint64_t key; /* any good hash of all the design's columns */
    int player;
    const uint8_t *legal; /* a flag for each action, or NULL if all are */
};

struct move {
    int32_t action;
    bool is_last; /* after it the device makes random legal moves, until the playout ends */
};

struct tree;

struct guide {
    /* NULL if there is no memory. */
    struct tree *(*open)(const struct guide *, int64_t root);
    /* False if this root needs no more playouts. It may give the root's record other hidden state,
     * so each playout copies that record afterwards. */
    bool (*start)(struct tree *, struct luck *);
    struct move (*move)(struct tree *, const struct position *, const float *earned);
    /* The episode has ended, or the playout has made `horizon` steps. */
    void (*finish)(struct tree *, const float *earned);
    void (*close)(struct tree *);
};

/* Adds a word to a key, which starts as 0. */
static inline uint64_t key_with(uint64_t key, uint64_t word)
{
    key = (key ^ word) * 0x9e3779b97f4a7c15;
    return key ^ key >> 32;
}
