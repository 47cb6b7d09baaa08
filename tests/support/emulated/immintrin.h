/* Stands in for the compiler's header, so that AVX-512 code runs on any processor. */
#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/abs.h>
#include <simde/x86/avx512/blend.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/mov_mask.h>
#include <simde/x86/avx512/mul.h>
#include <simde/x86/avx512/mulhi.h>
#include <simde/x86/avx512/packs.h>
#include <simde/x86/avx512/permutexvar.h>
#include <simde/x86/avx512/shuffle.h>
#include <simde/x86/avx512/slli.h>
#include <simde/x86/avx512/sllv.h>
#include <simde/x86/avx512/sqrt.h>
#include <simde/x86/avx512/srli.h>
#include <simde/x86/avx512/srlv.h>
#include <simde/x86/avx512/unpackhi.h>
#include <simde/x86/avx512/unpacklo.h>

/* What SIMDe lacks. */
#define _MM_PERM_DDBB 0xf5

static inline __m512i _mm512_i32gather_epi32(__m512i index, const void *base, int scale)
{
    int32_t words[16];
    memcpy(words, &index, sizeof words);
    for (int i = 0; i < 16; i++)
        memcpy(&words[i], (const char *)base + words[i] * scale, sizeof *words);
    memcpy(&index, words, sizeof words);
    return index;
}
