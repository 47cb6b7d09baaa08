#include "stamps.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define TILE 16 /* lanes that share the reading of a mark, and whose rows stay in the cache */
#define LINE 64
#define OVERLAY SIZE_MAX /* as a mark's place: each lane has its own */

struct tile {
    const char *ink, *codes;
    char *rows;
    size_t code_bytes, codes_apart, rows_apart, count, height, width;
};

/* These are constants once inlined, so that each way to copy gets a loop of its own. */
typedef void copier(char *to, const char *from, size_t bytes, size_t move);
typedef void stamper(struct tile, struct mark, size_t place);

INLINE uint32_t element(struct tile tile, size_t lane, uint32_t which)
{
    const char *at = tile.codes + lane * tile.codes_apart + which * tile.code_bytes;
    return tile.code_bytes == 1 ? *(const uint8_t *)at : *(const uint16_t *)at;
}

INLINE void stamp_lanes(struct tile tile, struct mark mark, size_t place, copier copy, size_t move)
{
    _Pragma("GCC unroll 4") for (size_t lane = 0; lane < tile.count; lane++) {
        size_t at = place;
        if (place == OVERLAY) {
            const uint32_t i = element(tile, lane, mark.i), j = element(tile, lane, mark.j);
            if (j >= tile.width || i >= tile.height)
                continue;
            at = (i * tile.width + j) * mark.width;
        }
        const uint32_t code = element(tile, lane, mark.code);
        const char *row = tile.ink + mark.first + (code < mark.last ? code : mark.last) * mark.width;
        copy(tile.rows + lane * tile.rows_apart + at, row, mark.width, move);
    }
}

/* No processor foresees stores that go round several rows, so this fetches the next tile's. */
INLINE void stamp_tile(const struct stamping *how, struct tile tile, stamper stamp_mark)
{
    const struct mark *mark = how->marks, *const end = mark + how->runs + how->overlays;
    const char *const next = tile.rows + TILE * tile.rows_apart;
    for (size_t place = 0, fetched = 0; place < tile.rows_apart; place += mark++->width) {
        for (; fetched < TILE * (place + mark->width); fetched += LINE)
            __builtin_prefetch(next + fetched, 1);
        stamp_mark(tile, *mark, place);
    }
    for (; mark < end; mark++)
        stamp_mark(tile, *mark, OVERLAY);
}

INLINE void stamp_tiles(const struct stamping *how, char *const *columns, size_t begin, size_t end,
                        stamper stamp_mark)
{
    struct tile tile = {.ink = (const char *)(how->marks + how->runs + how->overlays),
                        .codes_apart = how->code_bytes * how->codes,
                        .rows_apart = how->row_bytes,
                        .height = how->height,
                        .width = how->width};
    for (size_t at = begin; at < end; at += TILE) {
        tile.codes = columns[0] + at * tile.codes_apart;
        tile.rows = columns[how->column] + at * tile.rows_apart;
        tile.count = end - at < TILE ? end - at : TILE;
        if (how->code_bytes == 1)
            tile.code_bytes = 1, stamp_tile(how, tile, stamp_mark);
        else
            tile.code_bytes = 2, stamp_tile(how, tile, stamp_mark);
    }
}

static inline void copy_any(char *to, const char *from, size_t bytes, size_t move)
{
    memcpy(to, from, bytes);
}

/* From one move's bytes to two moves'. */
static inline void copy_ends(char *to, const char *from, size_t bytes, size_t move)
{
    memcpy(to, from, move);
    memcpy(to + bytes - move, from + bytes - move, move);
}

INLINE void stamp_plainly(struct tile tile, struct mark mark, size_t place)
{
    if (mark.width > 64 || mark.width == 1)
        stamp_lanes(tile, mark, place, copy_any, 0);
    else if (mark.width > 32)
        stamp_lanes(tile, mark, place, copy_ends, 32);
    else if (mark.width > 16)
        stamp_lanes(tile, mark, place, copy_ends, 16);
    else if (mark.width > 8)
        stamp_lanes(tile, mark, place, copy_ends, 8);
    else if (mark.width > 4)
        stamp_lanes(tile, mark, place, copy_ends, 4);
    else
        stamp_lanes(tile, mark, place, copy_ends, 2);
}

#ifdef __x86_64__
#include <immintrin.h>

#define MASKED __attribute__((target("avx512bw,avx512vl")))

/* Up to one move's bytes. A longer move than it needs would more often cross a cache line. */
MASKED static inline void copy_masked(char *to, const char *from, size_t bytes, size_t move)
{
    const uint64_t mask = UINT64_MAX >> (64 - bytes);
    if (move == 64)
        _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
    else if (move == 32)
        _mm256_mask_storeu_epi8(to, mask, _mm256_maskz_loadu_epi8(mask, from));
    else
        _mm_mask_storeu_epi8(to, mask, _mm_maskz_loadu_epi8(mask, from));
}

MASKED INLINE void stamp_masked(struct tile tile, struct mark mark, size_t place)
{
    if (mark.width > 64)
        stamp_lanes(tile, mark, place, copy_any, 0);
    else if (mark.width > 32)
        stamp_lanes(tile, mark, place, copy_masked, 64);
    else if (mark.width > 16)
        stamp_lanes(tile, mark, place, copy_masked, 32);
    else
        stamp_lanes(tile, mark, place, copy_masked, 16);
}

MASKED static void stamp_with_masks(const struct stamping *how, char *const *columns, size_t begin,
                                    size_t end)
{
    stamp_tiles(how, columns, begin, end, stamp_masked);
}
#endif

void stamp(const struct stamping *how, char *const *columns, size_t begin, size_t end)
{
#ifdef __x86_64__
    if (how->has_masks) {
        stamp_with_masks(how, columns, begin, end);
        return;
    }
#endif
    stamp_tiles(how, columns, begin, end, stamp_plainly);
}
