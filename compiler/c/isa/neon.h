/* What vector.h needs of 64-bit Arm. */
#include <arm_neon.h>

#define WORDS(a) ((int32x4_t)(a))
#define HALVES(a) ((int16x8_t)(a))

INLINE unsigned vec_sign_bits(vec a) { return vaddvq_s32(WORDS(a < 0) & (int32x4_t){1, 2, 4, 8}); }

INLINE vec vec_select(vec mask, vec a, vec b)
{
    return (vec)vbslq_s32((uint32x4_t)mask, WORDS(a), WORDS(b));
}

INLINE vec half_select(vec mask, vec a, vec b) { return vec_select(mask, a, b); }

INLINE vec vec_lookup(vec index, const int32_t *table, int size)
{
    if (size > 16)
        return (vec){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
    uint8x16_t entries[4] = {0}, bytes = (uint8x16_t)(index * 0x04040404 + 0x03020100);
    memcpy(entries, table, sizeof *table * size);
    if (size <= 4)
        return (vec)vqtbl1q_u8(entries[0], bytes);
    if (size <= 8)
        return (vec)vqtbl2q_u8((uint8x16x2_t){{entries[0], entries[1]}}, bytes);
    return (vec)vqtbl4q_u8((uint8x16x4_t){{entries[0], entries[1], entries[2], entries[3]}}, bytes);
}

INLINE vec half_lookup(vec index, const int32_t *table, int rows)
{
    const uint8_t *entries = (const uint8_t *)table;
    const uint8x16_t bytes = (uint8x16_t)((uhvec)index * 0x0202 + 0x0100);
    if (rows == 1)
        return (vec)vqtbl1q_u8(vld1q_u8(entries), bytes);
    if (rows == 2)
        return (vec)vqtbl2q_u8(vld1q_u8_x2(entries), bytes);
    uint8x16_t found = vqtbl4q_u8(vld1q_u8_x4(entries), bytes);
    return (vec)(rows == 4 ? found : vqtbx4q_u8(found, vld1q_u8_x4(entries + 64), bytes - 64));
}

/* A shift reads only its distance's lowest byte, and goes right if that is negative. */
INLINE int32x4_t distance(vec places)
{
    return (int32x4_t)vminq_u32((uint32x4_t)places, vdupq_n_u32(32));
}

INLINE vec vec_shl_by(vec a, vec places) { return (vec)vshlq_u32((uint32x4_t)a, distance(places)); }
INLINE vec vec_shr_by(vec a, vec places) { return (vec)vshlq_u32((uint32x4_t)a, -distance(places)); }

INLINE vec vec_min(vec a, vec b) { return (vec)vminq_s32(WORDS(a), WORDS(b)); }
INLINE vec vec_max(vec a, vec b) { return (vec)vmaxq_s32(WORDS(a), WORDS(b)); }
INLINE vec vec_abs(vec a) { return (vec)vabsq_s32(WORDS(a)); }
INLINE vec half_mul_high(vec a, vec b)
{
    int32x4_t first = vmull_s16(vget_low_s16(HALVES(a)), vget_low_s16(HALVES(b)));
    return (vec)vuzp2q_s16(HALVES(first), HALVES(vmull_high_s16(HALVES(a), HALVES(b))));
}

INLINE vec half_min(vec a, vec b) { return (vec)vminq_s16(HALVES(a), HALVES(b)); }
INLINE vec half_max(vec a, vec b) { return (vec)vmaxq_s16(HALVES(a), HALVES(b)); }
INLINE vec half_abs(vec a) { return (vec)vabsq_s16(HALVES(a)); }

INLINE vec vec_zip_low(vec a, vec b) { return (vec)vzip1q_s32(WORDS(a), WORDS(b)); }
INLINE vec vec_zip_high(vec a, vec b) { return (vec)vzip2q_s32(WORDS(a), WORDS(b)); }
INLINE vec vec_zip_low_pairs(vec a, vec b) { return (vec)vzip1q_s64((int64x2_t)a, (int64x2_t)b); }
INLINE vec vec_zip_high_pairs(vec a, vec b) { return (vec)vzip2q_s64((int64x2_t)a, (int64x2_t)b); }

INLINE vec half_low(vec a, vec b) { return (vec)vuzp1q_s16(HALVES(a), HALVES(b)); }
INLINE vec half_high(vec a, vec b) { return (vec)vuzp2q_s16(HALVES(a), HALVES(b)); }
INLINE vec half_pack(vec a, vec b) { return half_low(a, b); }
INLINE vec vec_first(vec low, vec high) { return (vec)vzip1q_s16(HALVES(low), HALVES(high)); }
INLINE vec vec_second(vec low, vec high) { return (vec)vzip2q_s16(HALVES(low), HALVES(high)); }

INLINE void take_roots(dvec *a)
{
    float64x2_t *halves = (float64x2_t *)a;
    halves[0] = vsqrtq_f64(halves[0]);
    halves[1] = vsqrtq_f64(halves[1]);
}

INLINE vec sliced(uint64x2_t low, uint64x2_t high, int start)
{
    if (start == 32)
        return (vec)vuzp2q_s32(WORDS(low), WORDS(high));
    return (vec)vmovn_high_u64(vmovn_u64(low >> start), high >> start);
}

INLINE vec factor_mul_signed(vec a, vec b, int start)
{
    int64x2_t low = vmull_s32(vget_low_s32(WORDS(a)), vget_low_s32(WORDS(b)));
    return sliced((uint64x2_t)low, (uint64x2_t)vmull_high_s32(WORDS(a), WORDS(b)), start);
}

INLINE vec factor_mul_unsigned(vec a, vec b, int start)
{
    uint32x4_t x = (uint32x4_t)a, y = (uint32x4_t)b;
    return sliced(vmull_u32(vget_low_u32(x), vget_low_u32(y)), vmull_high_u32(x, y), start);
}
