/* What a kernel of a Verilog env offers the player: its lanes, a few vectors at a time. */
#pragma once

#include "vector.h"

#define GROUP 4 /* vectors that are played together, so that their work overlaps */

/* `own` has the `Design.own_words` of each vector, which replace those in `settings`. */
struct vectors {
    /* Makes a vector of lanes at the start of the first episodes of LANES seeds. */
    void (*start)(const int32_t *settings, const vec *own, const uint64_t *seeds, vec *lanes);

    /* These take `count` vectors, at most a GROUP. Each one's words, actions and rewards lie
     * together. */
    void (*look)(const int32_t *settings, const vec *own, const vec *lanes, vec *seen, int count);
    /* Sets a bit of `ended` for each lane whose episode this step ended, or whose rules have gone
     * wrong, which makes its rewards NaN. Such a lane then holds. */
    void (*step)(const int32_t *settings, const vec *own, vec *lanes, const vec *actions,
                 vec *rewards, uint64_t *ended, int count);
};
