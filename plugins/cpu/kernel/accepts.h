/* `accepts` of `struct kernel`, given `action_t` and ACTION_COUNT. */
#pragma once

#include "kernel.h"

/* Both loops vectorise. The comparison of floats is false for NaN. */
__attribute__((optimize("tree-vectorize", "vect-cost-model=dynamic")))
static bool accepts(const void *input, size_t count, double low, double high)
{
    const action_t *actions = input;
    const action_t least = low, most = high;
    if (sizeof(action_t) == sizeof(float)) {
        int32_t inside = 1;
        for (size_t i = 0; i < count * ACTION_COUNT; i++)
            inside &= (actions[i] >= least) & (actions[i] <= most);
        return inside;
    }
    int64_t signs = 0;
    for (size_t i = 0; i < count * ACTION_COUNT; i++)
        signs |= (int64_t)(actions[i] - least) | (int64_t)(most - actions[i]);
    return signs >= 0;
}
