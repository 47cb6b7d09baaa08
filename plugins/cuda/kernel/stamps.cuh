/* Rows that are looked up in tables, by the staged codes. stamps.py describes each `How`. */

struct alignas(16) Mark {
    word code, last, first, width;
};

template <typename How> struct Stamped {
    using Stored = typename How::Stored;
    Packed<word, How::CODE_BITS, false> codes;

    __forceinline__ word code(unsigned lane, word which) const
    {
        return codes.element(lane * How::CODES + which);
    }

    /* Where the ink is that a mark takes in that lane. */
    __forceinline__ word chosen(unsigned lane, const Mark mark) const
    {
        return mark.first + min(code(lane, mark.code), mark.last) * mark.width;
    }

    __forceinline__ Stored element(unsigned i) const
    {
        return How::ink(chosen(i / How::ROW, How::mark(i % How::ROW)));
    }

    __forceinline__ Chunk chunk(unsigned i) const { return chunk_of_elements(*this, i); }
};

/* The warp stores the runs, and then each thread lays its own few overlays on them. */
template <typename How>
INLINE void store_stamped(const Warp &warp, const word *codes, void *to, void *also)
{
    const Stamped<How> source = {{warp.stage}};
    stage_row<How::CODES * How::CODE_BITS>(warp, codes);
    ROLLED for (void *column = to; column; column = column == also ? nullptr : also) {
        write_rows<0, How::ROW, How::ROW>(warp, column, source);
        if constexpr (How::OVERLAYS > 0)
            __syncwarp();
        auto *const row = static_cast<typename How::Stored *>(column) + (warp.first + warp.me) * How::ROW;
        ROLLED for (int n = 0; n < How::OVERLAYS && warp.me < warp.rows; n++) {
            const Mark mark = How::mark(How::ROW + n);
            const word i = source.code(warp.me, How::place(n, 0));
            const word j = source.code(warp.me, How::place(n, 1));
            for (word e = 0; e < mark.width && i < How::HEIGHT && j < How::WIDTH; e++)
                row[(i * How::WIDTH + j) * mark.width + e] = How::ink(source.chosen(warp.me, mark) + e);
        }
    }
}
