/* What vector.h needs, for any other processor. */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

INLINE unsigned vec_sign_bits(vec a)
{
    vec bits = (a < 0) & (vec){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
}

INLINE vec vec_select(vec mask, vec a, vec b) { return (mask & a) | (~mask & b); }
INLINE vec half_select(vec mask, vec a, vec b) { return vec_select(mask, a, b); }

INLINE vec vec_lookup(vec index, const int32_t *table, int size)
{
    (void)size;
    return (vec){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

INLINE vec half_lookup(vec index, const int32_t *table, int rows)
{
    hvec found;
    for (int i = 0; i < 2 * LANES; i++)
        found[i] = table[((hvec)index)[i] / 2] >> ((hvec)index)[i] % 2 * 16;
    return (vec)found;
}

INLINE vec half_mul_high(vec a, vec b)
{
    typedef VECTOR(int32_t, 2 * LANES) wide;
    return (vec)CONVERT(CONVERT((hvec)a, wide) * CONVERT((hvec)b, wide) >> 16, hvec);
}

INLINE vec vec_min(vec a, vec b) { return vec_select(a < b, a, b); }
INLINE vec vec_max(vec a, vec b) { return vec_select(a < b, b, a); }
INLINE vec vec_abs(vec a) { return (a ^ (a >> 31)) - (a >> 31); }
INLINE vec half_min(vec a, vec b) { return vec_select((vec)((hvec)a < (hvec)b), a, b); }
INLINE vec half_max(vec a, vec b) { return vec_select((vec)((hvec)a < (hvec)b), b, a); }
INLINE vec half_abs(vec a) { return half_max(a, (vec)-(uhvec)a); }

INLINE vec vec_zip_low(vec a, vec b) { return (vec){a[0], b[0], a[1], b[1]}; }
INLINE vec vec_zip_high(vec a, vec b) { return (vec){a[2], b[2], a[3], b[3]}; }
INLINE vec vec_zip_low_pairs(vec a, vec b) { return (vec){a[0], a[1], b[0], b[1]}; }
INLINE vec vec_zip_high_pairs(vec a, vec b) { return (vec){a[2], a[3], b[2], b[3]}; }

INLINE vec half_low(vec a, vec b) { return (a & 0xffff) | (vec)((uvec)b << 16); }
INLINE vec half_high(vec a, vec b) { return (vec)((uvec)a >> 16) | (b & ~0xffff); }
INLINE vec half_pack(vec a, vec b) { return half_low(a, b); }
INLINE vec vec_first(vec low, vec high) { return half_low(low, high); }
INLINE vec vec_second(vec low, vec high) { return half_high(low, high); }

/* Of a magnitude, so that no call to the maths library stands by to set errno. */
INLINE void take_roots(dvec *a) { EACH_LANE(i) (*a)[i] = __builtin_sqrt(__builtin_fabs((*a)[i])); }

/* Few processors have an instruction for these. Inlined, they take very long to compile. */
#define EMULATED static __attribute__((noinline, unused))

EMULATED vec vec_shl_by(vec a, vec places)
{
    return (vec)((uvec)a << (uvec)(places & 31)) & ((uvec)places < 32);
}

EMULATED vec vec_shr_by(vec a, vec places)
{
    return (vec)((uvec)a >> (uvec)(places & 31)) & ((uvec)places < 32);
}

EMULATED vec factor_mul_signed(vec a, vec b, int start)
{
    vec result;
    EACH_LANE(i) result[i] = (int32_t)((int64_t)a[i] * b[i] >> start);
    return result;
}

EMULATED vec factor_mul_unsigned(vec a, vec b, int start)
{
    vec result;
    EACH_LANE(i) result[i] = (int32_t)((uint64_t)(uint32_t)a[i] * (uint32_t)b[i] >> start);
    return result;
}
