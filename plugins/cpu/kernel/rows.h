/* Between vectors, which hold one word of many lanes, and the host's arrays, which hold a row
 * for each lane. Only the first `count` lanes have a row. Sizes are constants once inlined. */
#pragma once

#include <stdbool.h>

#include "state.h"
#include "vector.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

/* Runs the statements for each vector of `total` lanes, which has `count` of them from `at` on.
 * For all but the last, `count` is a constant. */
#define EACH_VECTOR(at, count, total, ...)                                                         \
    for (size_t at = 0, end = total; at < end; at += LANES) {                                      \
        if (__builtin_expect(at + LANES <= end, 1)) {                                              \
            const int count = LANES;                                                               \
            __VA_ARGS__                                                                            \
        } else {                                                                                   \
            const int count = end - at;                                                            \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* Entry n has a byte of 0 or 1 for each bit of n. */
#define SPREAD_1(n) n, n + 1
#define SPREAD_2(n) SPREAD_1(n), SPREAD_1(n + (1ull << 8))
#define SPREAD_3(n) SPREAD_2(n), SPREAD_2(n + (1ull << 16))
#define SPREAD_4(n) SPREAD_3(n), SPREAD_3(n + (1ull << 24))
#define SPREAD_5(n) SPREAD_4(n), SPREAD_4(n + (1ull << 32))
#define SPREAD_6(n) SPREAD_5(n), SPREAD_5(n + (1ull << 40))
#define SPREAD_7(n) SPREAD_6(n), SPREAD_6(n + (1ull << 48))
static const uint64_t SPREAD[256] = {SPREAD_7(0), SPREAD_7((1ull << 56))};

/* A copy of a fixed size where possible, since that is a few moves rather than a call. */
INLINE void copy_rows(void *to, const void *from, size_t row_bytes, int count)
{
    if (__builtin_expect(count == LANES, 1))
        memcpy(to, from, row_bytes * LANES);
    else
        memcpy(to, from, row_bytes * count);
}

/* A lane's first word, among vectors that have `words` each. The next is LANES further on. */
INLINE int32_t *words_of(const void *vectors, int words, unsigned lane)
{
    return (int32_t *)((vec *)vectors + lane / LANES * words) + lane % LANES;
}

/* Of LANES 64-bit numbers. */
INLINE vec low_words(const void *numbers)
{
#if LANES == 8 /* in two shuffles, where gcc finds five */
    __m256 first = _mm256_loadu_ps(numbers), second = _mm256_loadu_ps((const float *)numbers + 8);
    return (vec)_mm256_permute4x64_epi64((reg)_mm256_shuffle_ps(first, second, 0x88), 0xd8);
#else
    lvec wide;
    memcpy(&wide, numbers, sizeof wide);
    return CONVERT(wide, vec);
#endif
}

/* Word `which` of rows that are `row_words` long. */
INLINE vec load_word(const void *rows, int row_words, int which, int count)
{
    const int32_t *words = (const int32_t *)rows + which;
    vec result = {0};
    if (__builtin_expect(count < LANES, 0)) {
        for (int i = 0; i < count; i++)
            result[i] = words[i * row_words];
    } else if (row_words == 1) {
        memcpy(&result, rows, sizeof result);
    } else if (row_words == 2 && which == 0) {
        result = low_words(rows);
    } else {
        int32_t picked[LANES];
        EACH_LANE(i) picked[i] = words[i * row_words];
        memcpy(&result, picked, sizeof result);
    }
    return result;
}

/* Deals out the pairs of lanes, so that zips within groups of four leave them in order. */
INLINE vec for_zipping(vec a)
{
#if LANES == 16
    const VECTOR(int64_t, 8) order = {0, 4, 1, 5, 2, 6, 3, 7};
    return (vec)_mm512_permutexvar_epi64((reg)order, (reg)a);
#elif LANES == 8
    return (vec)_mm256_permute4x64_epi64((reg)a, 0xd8);
#else
    return a;
#endif
}

/* Up to 16 `bytes` of every row, from four words of four lanes at a time. A short row is written in
 * one store, as far as the next rows will overwrite what spills past its end. */
INLINE void transpose_four(char *rows, const vec *four, size_t row_bytes, size_t bytes)
{
    vec a = four[0], b = four[bytes > 4], c = four[2 * (bytes > 8)], d = four[3 * (bytes > 12)];
    vec quarters[4] = {
        vec_zip_low_pairs(vec_zip_low(a, b), vec_zip_low(c, d)),
        vec_zip_high_pairs(vec_zip_low(a, b), vec_zip_low(c, d)),
        vec_zip_low_pairs(vec_zip_high(a, b), vec_zip_high(c, d)),
        vec_zip_high_pairs(vec_zip_high(a, b), vec_zip_high(c, d)),
    };
    const size_t whole = row_bytes < 8 ? 8 : 16;
    UNROLLED EACH_LANE(i) {
        bool spills = row_bytes < 16 && whole <= (LANES - i) * row_bytes;
        const char *from = (char *)&quarters[i % 4] + 16 * (i / 4);
        memcpy(rows + i * row_bytes, from, spills ? whole : bytes);
    }
}

/* Writes all LANES rows. */
INLINE void transpose(char *rows, const vec *words, size_t row_bytes)
{
    if (row_bytes == 4) {
        memcpy(rows, words, sizeof(vec));
        return;
    }
    if (row_bytes == 8) {
        vec a = for_zipping(words[0]), b = for_zipping(words[1]);
        vec low = vec_zip_low(a, b), high = vec_zip_high(a, b);
        memcpy(rows, &low, sizeof low);
        memcpy(rows + sizeof low, &high, sizeof high);
        return;
    }
    UNROLLED for (size_t done = 0; done + 16 <= row_bytes; done += 16)
        transpose_four(rows + done, words + done / 4, row_bytes, 16);
    if (row_bytes % 16)
        transpose_four(rows + row_bytes / 16 * 16, words + row_bytes / 16 * 4, row_bytes,
                       row_bytes % 16);
}

/* Rows whose bytes are those of the words. */
INLINE void store_words(char *rows, const vec *words, size_t row_bytes, int count)
{
    if (__builtin_expect(count == LANES, 1)) {
        transpose(rows, words, row_bytes);
        return;
    }
    for (int i = 0; i < count; i++)
        for (size_t done = 0; done < row_bytes; done += 4) {
            int32_t word = words[done / 4][i];
            memcpy(rows + i * row_bytes + done, &word, MIN(row_bytes - done, 4));
        }
}

/* 32 bytes of 0 or 1, one for each bit of a word. */
INLINE void spread_word(char *bytes, const int32_t *word)
{
#if LANES > 4
    const uint64_t each = 0x0101010101010101;
    __m256i which_byte = _mm256_setr_epi64x(0, each, 2 * each, 3 * each);
    __m256i copies = _mm256_shuffle_epi8(_mm256_set1_epi32(*word), which_byte);
    __m256i own_bit = copies & _mm256_set1_epi64x(0x8040201008040201);
    _mm256_storeu_si256((__m256i *)bytes, _mm256_min_epu8(own_bit, _mm256_set1_epi8(1)));
#elif defined(X86) || defined(__aarch64__)
    typedef VECTOR(uint8_t, 16) bvec;
    UNROLLED for (int half = 0; half < 2; half++) {
        bvec which_byte = (bvec)((vec){0, 0, 0x01010101, 0x01010101} + 0x02020202 * half);
        bvec own_bit = (bvec)(uvec){0x08040201, 0x80402010, 0x08040201, 0x80402010};
#ifdef X86
        reg copies = _mm_shuffle_epi8(_mm_cvtsi32_si128(*word), (reg)which_byte);
        reg flags = _mm_min_epu8(copies & (reg)own_bit, _mm_set1_epi8(1));
#else
        uint8x16_t copies = vqtbl1q_u8((uint8x16_t)vdupq_n_s32(*word), (uint8x16_t)which_byte);
        uint8x16_t flags = vminq_u8(copies & (uint8x16_t)own_bit, vdupq_n_u8(1));
#endif
        memcpy(bytes + 16 * half, &flags, 16);
    }
#else
    UNROLLED for (int i = 0; i < 4; i++)
        memcpy(bytes + 8 * i, &SPREAD[((const uint8_t *)word)[i]], 8);
#endif
}

/* Rows with a byte of 0 or 1 for each bit of the words. */
INLINE void store_bits(char *rows, const vec *words, size_t row_bytes, int count)
{
    const size_t whole = row_bytes / 32, rest = row_bytes % 32;
    for (int i = 0; i < count; i++) {
        char *row = rows + i * row_bytes, last[32];
        _Pragma("GCC unroll 32") for (size_t word = 0; word < whole; word++) {
            if (word % 2 == 0)
                __builtin_prefetch(row + 32 * word + 2048);
            spread_word(row + 32 * word, (const int32_t *)&words[word] + i);
        }
        if (rest) {
            spread_word(last, (const int32_t *)&words[whole] + i);
            memcpy(row + 32 * whole, last, rest);
        }
    }
}

/* An ordinary store first reads its cache line from memory, and a streaming one does not. */
#ifdef __SSE2__
#define CAN_STREAM true
INLINE void stream(char *to, const char *from) { _mm_stream_si128((void *)to, *(__m128i *)from); }
INLINE void end_streams(void) { _mm_sfence(); }
#else
#define CAN_STREAM false
INLINE void stream(char *to, const char *from) {}
INLINE void end_streams(void) {}
#endif

/* Given a `stage` with room for a whole vector's rows, it streams them from there. Short rows gain
 * nothing by that. */
INLINE void store_rows(char *rows, const vec *words, size_t row_bytes, bool are_bits, int count,
                       char *stage)
{
    const size_t bytes = row_bytes * LANES;
    const bool streams = CAN_STREAM && stage && row_bytes >= 128 && bytes % 16 == 0;
    if (are_bits)
        store_bits(streams ? stage : rows, words, row_bytes, count);
    else
        store_words(streams ? stage : rows, words, row_bytes, count);
    UNROLLED for (size_t done = 0; done < (streams ? bytes : 0); done += 16)
        stream(rows + done, stage + done);
}

/* A byte of 0 or 1 for each of `count` bits. */
INLINE void store_flags(uint8_t *rows, const void *bits, int count)
{
    const int32_t *word = bits;
    for (; count >= 32; count -= 32, rows += 32)
        spread_word((char *)rows, word++);
    for (int i = 0; i < count; i++)
        rows[i] = *word >> i & 1;
}

INLINE void store_doubles(double *to, const float *from, int count)
{
    int i = 0;
    for (; i + LANES / 2 <= count; i += LANES / 2) {
#if LANES == 8 /* in one instruction, where gcc takes four */
        _mm256_storeu_pd(to + i, _mm256_cvtps_pd(_mm_loadu_ps(from + i)));
#else
        VECTOR(float, LANES / 2) floats;
        memcpy(&floats, from + i, sizeof floats);
        VECTOR(double, LANES / 2) doubles = CONVERT(floats, VECTOR(double, LANES / 2));
        memcpy(to + i, &doubles, sizeof doubles);
#endif
    }
    for (; i < count; i++)
        to[i] = from[i];
}
