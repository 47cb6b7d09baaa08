/* What vector.h needs of SSE4, AVX2 and AVX-512. */
#include <immintrin.h>

/* Where gcc sees how a mask is made and used, it rewrites the two into more instructions. With
 * AVX-512 it must see them, to keep masks as bits in their own registers. */
#if defined(__clang__) || LANES == 16
#define BLEND(name, suffix, type, mask, a, b) (vec)X86(blendv_##suffix)((type)b, (type)a, (type)mask)
#else
#define MASK(value) ({ vec mask = value; __asm__("" : "+x"(mask)); mask; })
#ifdef __AVX__
#define BLEND(name, suffix, type, mask, a, b)                                                      \
    ({ vec c; __asm__(name " %3, %2, %1, %0" : "=x"(c) : "x"(b), "xm"(a), "x"(mask)); c; })
#else
#define BLEND(name, suffix, type, mask, a, b)                                                      \
    ({ __asm__(name " %2, %1, %0" : "+x"(b) : "xm"(a), "Yz"(mask)); b; })
#endif
#endif

#if LANES == 16

#define X86(name) _mm512_##name
typedef __m512i reg;
typedef __m512d dreg;

INLINE unsigned vec_sign_bits(vec a) { return _mm512_movepi32_mask((reg)a); }
INLINE vec vec_select(vec mask, vec a, vec b) { return (mask & a) | (~mask & b); }
INLINE vec half_select(vec mask, vec a, vec b) { return vec_select(mask, a, b); }
INLINE reg odd_words(vec a) { return _mm512_shuffle_epi32((reg)a, _MM_PERM_DDBB); }
INLINE vec alternate(reg even, reg odd) { return (vec)_mm512_mask_blend_epi32(0xaaaa, even, odd); }

INLINE vec vec_lookup(vec index, const int32_t *table, int size)
{
    if (size > 16)
        return (vec)_mm512_i32gather_epi32((reg)index, table, 4);
    vec entries = {0};
    memcpy(&entries, table, sizeof *table * size);
    return (vec)_mm512_permutexvar_epi32((reg)index, (reg)entries);
}

#elif LANES == 8

#define X86(name) _mm256_##name
typedef __m256i reg;
typedef __m256d dreg;

INLINE unsigned vec_sign_bits(vec a) { return _mm256_movemask_ps((__m256)a); }
INLINE reg odd_words(vec a) { return _mm256_shuffle_epi32((reg)a, 0xf5); }
INLINE vec alternate(reg even, reg odd) { return (vec)_mm256_blend_epi32(even, odd, 0xaa); }

INLINE vec vec_select(vec mask, vec a, vec b) { return BLEND("vblendvps", ps, fvec, mask, a, b); }
INLINE vec half_select(vec mask, vec a, vec b) { return BLEND("vpblendvb", epi8, reg, mask, a, b); }

INLINE vec vec_lookup(vec index, const int32_t *table, int size)
{
    if (size > 16)
        return (vec)_mm256_i32gather_epi32(table, (reg)index, 4);
    reg entries[2] = {0};
    memcpy(entries, table, sizeof *table * size);
    vec low = (vec)_mm256_permutevar8x32_epi32(entries[0], (reg)index);
    vec high = (vec)_mm256_permutevar8x32_epi32(entries[1], (reg)index);
    return size > 8 ? vec_select(index << 28, high, low) : low;
}

#else

#define X86(name) _mm_##name
typedef __m128i reg;
typedef __m128d dreg;

INLINE unsigned vec_sign_bits(vec a) { return _mm_movemask_ps((__m128)a); }
INLINE reg odd_words(vec a) { return _mm_shuffle_epi32((reg)a, 0xf5); }
INLINE vec alternate(reg even, reg odd) { return (vec)_mm_blend_epi16(even, odd, 0xcc); }

INLINE vec vec_select(vec mask, vec a, vec b) { return BLEND("blendvps", ps, fvec, mask, a, b); }
INLINE vec half_select(vec mask, vec a, vec b) { return BLEND("pblendvb", epi8, reg, mask, a, b); }

INLINE vec vec_lookup(vec index, const int32_t *table, int size)
{
    if (size > 8)
        return (vec){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
    reg entries[2] = {0};
    memcpy(entries, table, sizeof *table * size);
    const vec first_bytes = {0, 0x04040404, 0x08080808, 0x0c0c0c0c};
    reg bytes = (reg)((vec)_mm_shuffle_epi8((reg)(index << 2), (reg)first_bytes) + 0x03020100);
    vec low = (vec)_mm_shuffle_epi8(entries[0], bytes);
    return size > 4 ? vec_select(index << 29, (vec)_mm_shuffle_epi8(entries[1], bytes), low) : low;
}

/* SSE shifts all words alike. So this multiplies by a power of two, made as a float's exponent. */
INLINE vec vec_shl_by(vec a, vec places)
{
    vec power = (vec)_mm_cvttps_epi32((__m128)((places + 127) << 23));
    return a * power & (places >> 5 == 0);
}

/* And this takes each word from a shift of its own. */
INLINE vec vec_shr_by(vec a, vec places)
{
    reg even = (reg)(places & (vec){-1, 0, -1, 0}), odd = _mm_srli_epi64((reg)places, 32);
    reg counts[4] = {even, odd, _mm_unpackhi_epi64(even, even), _mm_unpackhi_epi64(odd, odd)};
    reg low = (reg)alternate(_mm_srl_epi32((reg)a, counts[0]), _mm_srl_epi32((reg)a, counts[1]));
    reg high = (reg)alternate(_mm_srl_epi32((reg)a, counts[2]), _mm_srl_epi32((reg)a, counts[3]));
    return (vec)_mm_blend_epi16(low, high, 0xf0);
}

#endif

#if LANES > 4
INLINE vec vec_shl_by(vec a, vec places) { return (vec)X86(sllv_epi32)((reg)a, (reg)places); }
INLINE vec vec_shr_by(vec a, vec places) { return (vec)X86(srlv_epi32)((reg)a, (reg)places); }
#endif

INLINE vec vec_min(vec a, vec b) { return (vec)X86(min_epi32)((reg)a, (reg)b); }
INLINE vec vec_max(vec a, vec b) { return (vec)X86(max_epi32)((reg)a, (reg)b); }
INLINE vec vec_abs(vec a) { return (vec)X86(abs_epi32)((reg)a); }
INLINE vec half_min(vec a, vec b) { return (vec)X86(min_epi16)((reg)a, (reg)b); }
INLINE vec half_max(vec a, vec b) { return (vec)X86(max_epi16)((reg)a, (reg)b); }
INLINE vec half_mul_high(vec a, vec b) { return (vec)X86(mulhi_epi16)((reg)a, (reg)b); }
INLINE vec half_abs(vec a) { return (vec)X86(abs_epi16)((reg)a); }

INLINE vec vec_zip_low(vec a, vec b) { return (vec)X86(unpacklo_epi32)((reg)a, (reg)b); }
INLINE vec vec_zip_high(vec a, vec b) { return (vec)X86(unpackhi_epi32)((reg)a, (reg)b); }
INLINE vec vec_zip_low_pairs(vec a, vec b) { return (vec)X86(unpacklo_epi64)((reg)a, (reg)b); }
INLINE vec vec_zip_high_pairs(vec a, vec b) { return (vec)X86(unpackhi_epi64)((reg)a, (reg)b); }

/* In each 16 bytes, the four low halves and then the four high ones. */
INLINE vec sorted_halves(vec a)
{
    return (vec)X86(shuffle_epi8)((reg)a, (reg)FOURS(0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a));
}

INLINE vec half_low(vec a, vec b) { return vec_zip_low_pairs(sorted_halves(a), sorted_halves(b)); }
INLINE vec half_high(vec a, vec b) { return vec_zip_high_pairs(sorted_halves(a), sorted_halves(b)); }
INLINE vec half_pack(vec a, vec b) { return (vec)X86(packs_epi32)((reg)a, (reg)b); }
INLINE vec vec_first(vec low, vec high) { return (vec)X86(unpacklo_epi16)((reg)low, (reg)high); }
INLINE vec vec_second(vec low, vec high) { return (vec)X86(unpackhi_epi16)((reg)low, (reg)high); }

/* Reads each row, and then chooses among them by one bit of the index at a time. */
INLINE vec half_lookup(vec index, const int32_t *table, int rows)
{
    const reg bytes = (reg)((uhvec)index * 0x0202 + 0x0100);
    vec found[8];
    UNROLLED for (int row = 0; row < rows; row++, table += 4) {
        const vec entries = FOURS(table[0], table[1], table[2], table[3]);
        found[row] = (vec)X86(shuffle_epi8)((reg)entries, bytes);
    }
    UNROLLED for (int bit = 0; bit < 3; bit++) {
        const vec is_later = (vec)((hvec)((uhvec)index << (12 - bit)) >> 15);
        UNROLLED for (int row = 0; row + (1 << bit) < rows; row += 2 << bit)
            found[row] = half_select(is_later, found[row + (1 << bit)], found[row]);
    }
    return found[0];
}

INLINE void take_roots(dvec *a)
{
    dreg *halves = (dreg *)a;
    halves[0] = X86(sqrt_pd)(halves[0]);
    halves[1] = X86(sqrt_pd)(halves[1]);
}

/* x86 multiplies only the even words to 64 bits. So a factor has its even lanes in the even words
 * of one register, and its odd lanes in those of another. The compiler drops what is not used. */
typedef struct {
    reg even, odd;
    vec whole;
} factor;

INLINE factor factor_of(vec a) { return (factor){(reg)a, odd_words(a), a}; }
INLINE vec vec_of(factor a) { return a.whole; }

INLINE factor sliced(reg even, reg odd, int start)
{
    even = X86(srli_epi64)(even, start);
    vec whole = alternate(even, start < 32 ? X86(slli_epi64)(odd, 32 - start) : odd);
    if (start % 8)
        return (factor){even, X86(srli_epi64)(odd, start), whole};
    /* Intel moves bytes on another port than those that shift and multiply. */
    vec from = FOURS(0x03020100, 0, 0x0b0a0908, 0) + 0x01010101 * (start / 8);
    return (factor){even, X86(shuffle_epi8)(odd, (reg)from), whole};
}

INLINE factor factor_mul_signed(factor a, factor b, int start)
{
    return sliced(X86(mul_epi32)(a.even, b.even), X86(mul_epi32)(a.odd, b.odd), start);
}

INLINE factor factor_mul_unsigned(factor a, factor b, int start)
{
    return sliced(X86(mul_epu32)(a.even, b.even), X86(mul_epu32)(a.odd, b.odd), start);
}

#define ON_FACTORS(operator, a, b)                                                                 \
    (factor){(reg)((vec)a.even operator (vec)b.even), (reg)((vec)a.odd operator (vec)b.odd),       \
             a.whole operator b.whole}
