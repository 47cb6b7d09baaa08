/* A tree for each root, which grows by at most one node in each simulation. */
#pragma once

#include <stddef.h>

#include "guide.h"

#define EXPORTED __attribute__((visibility("default")))

/* What the trees of one search share. trees.py fills in all but `guide`. */
struct forest {
    struct guide guide;
    const uint64_t *seeds;
    const uint8_t *ended; /* these roots get no simulation */
    const float *urges;   /* for each count of a node's visits, the factor of its edges' bonuses */
    int64_t *visits;      /* to fill: [root][action] */
    int32_t actions, simulations, horizon;
    float discount;
    int32_t has_model, has_winner;
    /* Unless `redrawn` is NULL, each simulation first puts its own record in its root's place. */
    char *roots;
    const char *redrawn; /* [root][simulation] */
    size_t record_bytes;
};

/* With a model, a `move` at a position that is new gives this. `tree_expand` must follow. */
#define AWAITS_MODEL (-1)

/* Gives that position the model's priors, and finishes the simulation with its value. */
void tree_expand(struct tree *, const float *priors, float value);
