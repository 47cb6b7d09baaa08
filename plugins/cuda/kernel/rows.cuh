/* A warp stores its lanes' rows together, so that each instruction writes one run of memory.
 *
 * The rows are laid end to end in shared memory, still packed. Any thread then widens any part. */

struct Warp {
    word *stage;
    int64 first; /* lane */
    int rows;    /* fewer than 32 at the batch's end */
    int me;
};

/* A word is skipped after each 32, or rows of some sizes would all begin in one bank. */
template <typename Word> INLINE Word &staged(Word *stage, unsigned i) { return stage[i + i / 32]; }

template <int BITS> INLINE void stage_row(const Warp &warp, const word *row)
{
    constexpr int WORDS = (BITS + 31) / 32;
    const int first = warp.me * BITS / 32, shift = warp.me * BITS % 32;
    __syncwarp();
    if constexpr (BITS % 32 == 0) {
        UNROLLED for (int w = 0; w < WORDS; w++)
            staged(warp.stage, first + w) = row[w];
    } else { /* neighbours share words */
        for (int i = warp.me; i < BITS; i += 32)
            staged(warp.stage, i) = 0;
        __syncwarp();
        word before = 0;
        UNROLLED for (int w = 0; w <= WORDS; w++) {
            const word now = w < WORDS - 1 ? row[w] : w < WORDS ? row[w] & ~(~0u << BITS % 32) : 0;
            if (const word part = __funnelshift_l(before, now, shift))
                atomicOr(&staged(warp.stage, first + w), part);
            before = now;
        }
    }
    __syncwarp();
}

template <typename Source> INLINE Chunk chunk_of_elements(const Source &source, unsigned i)
{
    constexpr int SIZE = 8 * sizeof(typename Source::Stored), EACH = 128 / SIZE;
    Chunk result = {};
    UNROLLED for (int e = 0; e < EACH; e++) {
        const uint64 value = source.element(i * EACH + e);
        result.words[e * SIZE / 32] |= word(value) << e * SIZE % 32;
        if constexpr (SIZE == 64)
            result.words[2 * e + 1] = value >> 32;
    }
    return result;
}

/* Elements of BITS, a power of two, on their way to an array of T. */
template <typename T, int BITS, bool SIGNED> struct Packed {
    using Stored = T;
    const word *stage;

    __forceinline__ T element(unsigned i) const
    {
        if constexpr (BITS == 64) {
            return joined(staged(stage, 2 * i), staged(stage, 2 * i + 1));
        } else {
            const word top = staged(stage, i * BITS / 32) << (32 - BITS - i * BITS % 32);
            return SIGNED ? T(int(top) >> (32 - BITS)) : T(top >> (32 - BITS));
        }
    }

    __forceinline__ Chunk chunk(unsigned i) const
    {
        constexpr int SIZE = 8 * sizeof(T);
        Chunk result = {};
        if constexpr (BITS == SIZE) {
            UNROLLED for (int w = 0; w < 4; w++)
                result.words[w] = (&staged(stage, 4 * i))[w];
        } else if constexpr (BITS == 1 && SIZE == 8 && !SIGNED) {
            const word flags = staged(stage, i / 2) >> i % 2 * 16;
            UNROLLED for (int w = 0; w < 4; w++) /* the product spreads four flags to four bytes */
                result.words[w] = (flags >> 4 * w & 15) * 0x204081 & 0x1010101;
        } else {
            result = chunk_of_elements(*this, i);
        }
        return result;
    }
};

/* Planes of AREA bytes that are each of one value. */
template <int AREA> struct Levels {
    using Stored = unsigned char;
    Packed<Stored, 8, false> levels;

    __forceinline__ Stored element(unsigned i) const { return levels.element(i / AREA); }

    __forceinline__ Chunk chunk(unsigned i) const
    {
        Chunk result = {};
        UNROLLED for (int e = 0; e < 16; e += AREA % 16 ? 1 : 4) {
            if constexpr (AREA % 16)
                result.words[e / 4] |= word(element(16 * i + e)) << e % 4 * 8;
            else
                result.words[e / 4] = element(16 * i) * 0x1010101u;
        }
        return result;
    }
};

/* Elements FIRST to FIRST + COUNT of each row of ROW. */
template <int FIRST, int COUNT, int ROW, typename Source>
INLINE void write_rows(const Warp &warp, void *column, const Source &source)
{
    using T = typename Source::Stored;
    constexpr int EACH = sizeof(Chunk) / sizeof(T);
    T *const to = static_cast<T *>(column) + warp.first * ROW + FIRST;
    const unsigned total = warp.rows * COUNT;
    const unsigned chunks = COUNT == ROW && uint64(to) % sizeof(Chunk) == 0 ? total / EACH : 0;
    _Pragma("unroll 4") for (int turn = 0; turn < (COUNT + EACH - 1) / EACH; turn++)
        if (const unsigned i = 32 * turn + warp.me; i < chunks)
            reinterpret_cast<Chunk *>(to)[i] = source.chunk(i);
    ROLLED for (unsigned i = chunks * EACH + warp.me; i < total; i += 32)
        to[i / COUNT * ROW + i % COUNT] = source.element(i);
}

/* To one array, and perhaps to a second. A long row goes a slice at a time. */
template <typename T, int BITS, bool SIGNED, int ROW, int FIRST = 0>
INLINE void store(const Warp &warp, const word *row, void *to, void *also)
{
    constexpr int COUNT = ROW - FIRST < SLICE_BITS / BITS ? ROW - FIRST : SLICE_BITS / BITS;
    if constexpr (ROW > 1)
        stage_row<COUNT * BITS>(warp, row + FIRST * BITS / 32);
    ROLLED for (void *column = to; column; column = column == also ? nullptr : also) {
        if constexpr (ROW > 1)
            write_rows<FIRST, COUNT, ROW>(warp, column, Packed<T, BITS, SIGNED>{warp.stage});
        else if (warp.me < warp.rows)
            static_cast<T *>(column)[warp.first + warp.me] = Packed<T, BITS, SIGNED>{row}.element(0);
    }
    if constexpr (FIRST + COUNT < ROW)
        store<T, BITS, SIGNED, ROW, FIRST + COUNT>(warp, row, to, also);
}

/* The warp paints whole planes, and then each thread makes its own few marks on them. */
template <int PLANES, int AREA, int MARKS>
INLINE void store_planes(const Warp &warp, const word *levels, const word *places,
                         const word *values, const word *adds, void *to, void *also)
{
    constexpr int ROW = PLANES * AREA;
    stage_row<8 * PLANES>(warp, levels);
    ROLLED for (void *column = to; column; column = column == also ? nullptr : also)
        write_rows<0, ROW, ROW>(warp, column, Levels<AREA>{{warp.stage}});
    __syncwarp();
    if (warp.me >= warp.rows)
        return;
    const int64 start = (warp.first + warp.me) * ROW;
    unsigned char *const row = static_cast<unsigned char *>(to) + start;
    UNROLLED for (int i = 0; i < MARKS; i++) {
        const word place = min(places[i], ROW - 1u);
        if (adds[i] && !values[i])
            continue;
        const word value = values[i] + (adds[i] ? row[place] : 0);
        row[place] = value;
        if (also)
            static_cast<unsigned char *>(also)[start + place] = value;
    }
}
