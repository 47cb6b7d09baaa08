/* The operations that generated code calls, on vectors of 32-bit words with one lane in each.
 *
 * isa/ has what differs between instruction sets; the compiler's flags choose one.
 * Compile with -fwrapv. A mask is a word of all ones or all zeros.
 *
 * The `half_` operations take a vector as 16-bit halves of the words of two vectors. `half_low`
 * and `half_high` make those, `half_pack` is `half_low` of words that fit 16 bits, and `vec_first`
 * and `vec_second` undo them. Each instruction set puts the lanes in the order that suits it.
 * `half_lookup` takes a table of 1, 2, 4 or 8 rows of eight halves.
 *
 * A `factor` is a vector in the form that suits a long product. The zips interleave words, or pairs
 * of them, within each group of four lanes. */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(LANES)
/* chosen by the caller, who also supplies the instructions */
#elif defined(__AVX512F__) && defined(__AVX512DQ__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 16")
#define VECTOR(type, count) type __attribute__((vector_size(sizeof(type) * (count))))

typedef VECTOR(int32_t, LANES) vec;
typedef VECTOR(uint32_t, LANES) uvec;
typedef VECTOR(float, LANES) fvec;
typedef VECTOR(int16_t, 2 * LANES) hvec;
typedef VECTOR(uint16_t, 2 * LANES) uhvec;
/* Twice a register's size, so they stay inside functions. */
typedef VECTOR(int64_t, LANES) lvec;
typedef VECTOR(uint64_t, LANES) ulvec;
typedef VECTOR(double, LANES) dvec;

#define CONVERT(value, type) __builtin_convertvector(value, type)
#define EACH_LANE(i) for (int i = 0; i < LANES; i++)

#if LANES == 16
#define FOURS(...) (vec){__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__}
#elif LANES == 8
#define FOURS(...) (vec){__VA_ARGS__, __VA_ARGS__}
#else
#define FOURS(...) (vec){__VA_ARGS__}
#endif

#if LANES > 4 || defined(__SSE4_1__)
#include "isa/x86.h"
#elif defined(__aarch64__)
#include "isa/neon.h"
#else
#include "isa/portable.h"
#endif

#ifndef MASK
#define MASK(value) value
#endif

#ifndef ON_FACTORS
#define ON_FACTORS(operator, a, b) a operator b
typedef vec factor;
INLINE factor factor_of(vec a) { return a; }
INLINE vec vec_of(factor a) { return a; }
#endif

INLINE factor factor_add(factor a, factor b) { return ON_FACTORS(+, a, b); }
INLINE factor factor_sub(factor a, factor b) { return ON_FACTORS(-, a, b); }

INLINE vec vec_mul_signed(vec a, vec b, int start)
{
    return vec_of(factor_mul_signed(factor_of(a), factor_of(b), start));
}

INLINE vec vec_mul_unsigned(vec a, vec b, int start)
{
    return vec_of(factor_mul_unsigned(factor_of(a), factor_of(b), start));
}

INLINE vec vec_splat(int32_t value) { return (vec){0} + value; }
INLINE vec vec_load(const vec *array, int index) { return array[index]; }
INLINE vec vec_share(const int32_t *array, int index) { return vec_splat(array[index]); }
INLINE vec vec_copy(vec a) { return a; }
INLINE vec vec_add(vec a, vec b) { return a + b; }
INLINE vec vec_sub(vec a, vec b) { return a - b; }
INLINE vec vec_mul(vec a, vec b) { return a * b; }
INLINE vec vec_not(vec a) { return ~a; }
INLINE vec vec_and(vec a, vec b) { return a & b; }
INLINE vec vec_or(vec a, vec b) { return a | b; }
INLINE vec vec_xor(vec a, vec b) { return a ^ b; }
INLINE vec vec_shl(vec a, int places) { return (vec)((uvec)a << places); }
INLINE vec vec_shr(vec a, int places) { return (vec)((uvec)a >> places); }
INLINE vec vec_sra(vec a, int places) { return a >> places; }
INLINE vec vec_equal(vec a, vec b) { return MASK(a == b); }
INLINE vec vec_less(vec a, vec b) { return MASK(a < b); }

INLINE vec vec_lookup_shared(vec index, const int32_t *array, int first, int size)
{
    return vec_lookup(index, array + first, size);
}

INLINE vec lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vec result;
    memcpy(&result, numbers, sizeof result);
    return result;
}

INLINE vec half_splat(int16_t value) { return (vec)((hvec){0} + value); }
INLINE vec half_kept(const vec *array, int index) { return array[index]; }
INLINE vec half_add(vec a, vec b) { return (vec)((uhvec)a + (uhvec)b); }
INLINE vec half_sub(vec a, vec b) { return (vec)((uhvec)a - (uhvec)b); }
INLINE vec half_mul(vec a, vec b) { return (vec)((uhvec)a * (uhvec)b); }
INLINE vec half_not(vec a) { return ~a; }
INLINE vec half_and(vec a, vec b) { return a & b; }
INLINE vec half_or(vec a, vec b) { return a | b; }
INLINE vec half_xor(vec a, vec b) { return a ^ b; }
INLINE vec half_shl(vec a, int places) { return (vec)((uhvec)a << places); }
INLINE vec half_shr(vec a, int places) { return (vec)((uhvec)a >> places); }
INLINE vec half_sra(vec a, int places) { return (vec)((hvec)a >> places); }
INLINE vec half_equal(vec a, vec b) { return MASK((vec)((hvec)a == (hvec)b)); }
INLINE vec half_less(vec a, vec b) { return MASK((vec)((hvec)a < (hvec)b)); }

/* Unsigned, and 0 where b is. A double is too precise to round up to the next whole number. */
INLINE vec vec_divide(vec a, vec b)
{
    vec is_zero = b == 0;
    dvec quotient = CONVERT((uvec)a, dvec) / CONVERT((uvec)(b | is_zero), dvec);
    return (vec)CONVERT(quotient, uvec) & ~is_zero;
}

/* -a where the mask is set, and a elsewhere. */
INLINE vec negate_if(vec mask, vec a) { return (a ^ mask) - mask; }

/* a * 2**shift / b, towards zero, for a positive b and a dividend of under 53 bits. */
INLINE vec vec_scaled_divide(vec a, vec b, int shift)
{
    return CONVERT(CONVERT(a, dvec) * (double)(1u << shift) / CONVERT(b, dvec), vec);
}

/* The module of that name. Past 53 bits of dividend a double's quotient can round away from zero
 * to a whole number, which the remainder's sign gives away. */
INLINE vec vec_fixed_div(vec a, vec b, int shift, int bits)
{
    uvec top = (uvec)negate_if(a < 0, a), bottom = (uvec)negate_if(b < 0, b);
    vec too_big = top >> (bits - 1 - shift) >= bottom, negative = (a ^ b) < 0;
    dvec dividend = CONVERT(a & ~too_big, dvec) * (double)(1u << shift);
    vec quotient = CONVERT(dividend / CONVERT(b | too_big, dvec), vec);
    vec remainder = vec_shl(a, shift) - quotient * b;
    quotient += negate_if(negative, negate_if(a < 0, remainder) < 0);
    return vec_select(too_big, negate_if(negative, vec_splat((1u << (bits - 1)) - 1)), quotient);
}

/* The root of up to 52 bits, rounded down. A double is too precise to round up to a whole number. */
INLINE vec vec_sqrt(vec low, vec high)
{
    dvec root = CONVERT(high, dvec) * 0x1p32 + CONVERT((uvec)low, dvec);
    take_roots(&root);
    return CONVERT(root, vec);
}

/* 32 bits from `start` up of the root of up to 100 bits. The whole number nearest to a double's
 * root is right or one too great, which the remainder's sign gives away. */
INLINE vec vec_wide_sqrt(vec a, vec b, vec c, vec d, int start)
{
    dvec estimate = (CONVERT(d, dvec) * 0x1p32 + CONVERT((uvec)c, dvec)) * 0x1p64 +
                    (CONVERT((uvec)b, dvec) * 0x1p32 + CONVERT((uvec)a, dvec));
    take_roots(&estimate);
    ulvec root = (ulvec)(estimate + 0x1p52) & ((1ull << 52) - 1);
    ulvec remainder = (CONVERT((uvec)b, ulvec) << 32 | CONVERT((uvec)a, ulvec)) - root * root;
    return (vec)CONVERT((root - (remainder >> 63)) >> start, uvec);
}

INLINE fvec power_of_half(int exponent) { return (fvec)vec_splat((127 - exponent) << 23); }

INLINE vec vec_to_float(vec a, int frac) { return (vec)(CONVERT(a, fvec) * power_of_half(frac)); }

/* The low 24 bits and up to 25 more. A float holds each exactly, so only their sum is rounded. */
INLINE vec vec_halves_to_float(vec low, vec high, int frac)
{
    return (vec)((CONVERT(high, fvec) * 0x1p24f + CONVERT(low, fvec)) * power_of_half(frac));
}

/* Up to 53 bits, which a double holds exactly, so that the result is rounded only once. */
INLINE vec vec_wide_to_float(vec low, vec high, int frac)
{
    dvec exact = CONVERT(high, dvec) * 0x1p32 + CONVERT((uvec)low, dvec);
    return (vec)(CONVERT(exact, fvec) * power_of_half(frac));
}
