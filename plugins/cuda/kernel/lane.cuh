/* What both kernels do with a lane. generate.py puts the lane's modules before this. */

struct Lane {
    word words[LANE_WORDS];
    const word *settings;
    Memory memory;

    __forceinline__ bool has_ended() const { return words[ENDED_BIT / 32] >> ENDED_BIT % 32 & 1; }

    __forceinline__ void seed(uint64 seed)
    {
        const word yes = 1, halves[] = {word(seed), word(seed >> 32)};
        lane_seed(memory, &yes, halves, words, words);
        for (int address = 0; address < MEMORY_WORDS; address++)
            memory[address] = 0;
    }

    __forceinline__ void reset()
    {
        const word yes = 1;
        lane_reset(memory, &yes, settings, words, words);
    }

    __forceinline__ void step(const word *action, word *tally)
    {
        const word yes = 1;
        ROLLED for (word ticks = __ldg(settings + FRAME_SKIP_WORD); ticks && !has_ended(); ticks--)
            lane_tick(memory, &yes, settings, action, words, tally, words, tally);
    }

    /* The NaN that stands for each reward once the rules have gone wrong, or else 0. */
    __forceinline__ word alarm() const
    {
        word result;
        lane_fault(memory, settings, words, &result);
        return result;
    }
};

struct Action {
    word words[(ACTION_SIZE * ACTION_BITS + 31) / 32 + 1] = {};

    __forceinline__ void set(int element, word value)
    {
        const int bit = element * ACTION_BITS;
        const uint64 placed = uint64(value & ~0u >> (32 - ACTION_BITS)) << bit % 32;
        words[bit / 32] |= word(placed);
        words[bit / 32 + 1] |= word(placed >> 32);
    }
};
