/* Makes wide columns from a kernel's first one, as the core's `Stamping` describes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The core's `Mark`, with `first` and `width` in bytes. */
struct mark {
    uint32_t code, last, first, width, i, j;
};

/* layout.py packs it. The runs come first among the marks, and the ink follows them. */
struct stamping {
    uint32_t column, row_bytes;
    uint32_t code_bytes, codes; /* of an element of the first column, and how many a lane has */
    uint32_t runs, overlays, height, width;
    uint32_t has_masks; /* whether it may use AVX-512 */
    struct mark marks[];
};

/* Writes the rows from `begin` to `end` of its own column. */
void stamp(const struct stamping *, char *const *columns, size_t begin, size_t end);
