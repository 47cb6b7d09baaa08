/* How lanes lie in the state. A vector of `width` lanes has their first words side by side, then
 * their second, and so on. Any memories follow, each whole, so that a step reads few cache lines. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `words` are all of a lane's, with the `memory_words`. */
static inline int32_t *memory_of(const void *state, size_t width, size_t words, size_t memory_words,
                                 size_t lane)
{
    const size_t registers = words - memory_words;
    return (int32_t *)state + (lane / width * words + registers) * width + lane % width * memory_words;
}
