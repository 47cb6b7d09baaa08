/* `Network.act`, for one lane. The network is data, so one kernel serves all up to its WIDEST. */

struct alignas(4) Input {
    unsigned short index;
    short value;
};

/* Up to 64 bits, which begin at a multiple of their size or lie in one word. */
INLINE uint64 bits_at(const word *seen, int bit, int bits)
{
    if (bits == 64)
        return joined(seen[bit / 32], seen[bit / 32 + 1]);
    return seen[bit / 32] >> bit % 32 & ~0u >> (32 - bits);
}

INLINE float number_in(const word *seen, const Element &element)
{
    const uint64 bits = bits_at(seen, element.bit, element.bits);
    const int spare = 64 - element.bits;
    if (element.form == FLOAT)
        return spare ? __uint_as_float(bits) : float(__longlong_as_double(bits));
    return element.form == SIGNED ? float(int64(bits << spare) >> spare) : float(bits);
}

INLINE int activated(int shifted, int activation)
{
    if (activation != TANH)
        return min(max(shifted, activation == RELU ? 0 : -MOST), MOST);
    const int size = min(size_of(shifted), (32u << TANH_STEP) - 1), segment = size >> TANH_STEP;
    const int rise = TANH_KNOTS[segment + 1] - TANH_KNOTS[segment];
    const int value = TANH_KNOTS[segment] + (rise * (size % (1 << TANH_STEP)) >> TANH_STEP);
    return shifted < 0 ? -value : value;
}

struct Player {
    const Trial &trial;
    const word *seen;
    const int number, member;
    const Seat &seat;
    int *sums;

    __forceinline__ void refuse(int guard, double value) const
    {
        Progress &progress = *trial.progress;
        if (atomicCAS(&progress.stopped, 0ull, 1ull) == 0)
            progress.seat = number, progress.guard = guard, progress.value = value;
    }

    /* Lists the inputs, and returns how many. Flags that are clear are left out. */
    __forceinline__ int encode(Input *inputs) const
    {
        int count = 0;
        for (int e = 0; e < seat.element_count; e++) {
            const Element &element = seat.elements[e];
            const int first = element.input;
            if (element.form == FLAGS) {
                for (word set = bits_at(seen, element.bit, element.bits); set; set &= set - 1)
                    inputs[count++] = {(unsigned short)(first + __ffs(set) - 1), ONE};
                continue;
            }
            const float value = number_in(seen, element);
            if (element.guard && !(value >= element.least && value <= element.most))
                refuse(element.guard, value);
            const bool is_negative = __float_as_uint(value) >> 31;
            const double nearest = trunc(value * element.scale + (is_negative ? -.5 : .5));
            const int held = value == value ? fmin(fmax(nearest, element.low), element.high)
                             : is_negative  ? element.low
                                            : element.high;
            inputs[count++] = element.is_one_hot
                                  ? Input{(unsigned short)(first + held - int(element.low)), ONE}
                                  : Input{(unsigned short)first, short(held)};
        }
        return count;
    }

    /* Eight outputs at a time, whose weights for one input come in one load. */
    __forceinline__ void multiply(const Layer &layer, const Input *inputs, int count) const
    {
        const int members = seat.members;
        for (int first = 0; first < layer.outputs; first += 8) {
            const Chunk *weights = layer.weights + first / 8 * layer.inputs * members + member;
            int group[8];
            UNROLLED for (int k = 0; k < 8; k++)
                group[k] = layer.biases[int64(first + k) * members + member];
            for (int i = 0; i < count; i++) {
                const Input input = inputs[i];
                const Chunk pairs = weights[int64(input.index) * members];
                UNROLLED for (int k = 0; k < 8; k++)
                    group[k] += short(pairs.words[k / 2] >> k % 2 * 16) * input.value;
            }
            UNROLLED for (int k = 0; k < 8; k++)
                sums[first + k] = group[k];
        }
    }

    __forceinline__ void think(Input *inputs) const
    {
        int count = encode(inputs);
        for (const Layer *layer = seat.layers;; layer++) {
            multiply(*layer, inputs, count);
            if (layer == seat.layers + seat.layer_count - 1)
                return;
            const int shift = layer->shifts[member];
            for (count = 0; count < layer->outputs; count++) {
                const int value = activated(sums[count] >> shift, layer->activation);
                if (layer->is_guarded && value == MOST)
                    refuse(-1, 0);
                inputs[count] = {(unsigned short)count, short(value)};
            }
        }
    }

    __forceinline__ bool is_legal(int action) const
    {
        const int bits = seat.mask_bits;
        return !bits || bits_at(seen, seat.mask_bit + action * bits, bits);
    }

    __forceinline__ int best() const
    {
        int choice = 0, most = 1 << 31;
        for (int action = 0; action < seat.outputs; action++)
            if (sums[action] > most && is_legal(action))
                most = sums[choice = action];
        return choice;
    }

    __forceinline__ int drawn(word luck) const
    {
        if (!seat.mask_bits)
            return uint64(luck) * seat.outputs >> 32;
        int count = 0;
        for (int action = 0; action < seat.outputs; action++)
            count += is_legal(action);
        int left = uint64(luck) * count >> 32;
        for (int action = 0; action < seat.outputs; action++)
            if (is_legal(action) && !left--)
                return action;
        return 0;
    }

    /* Sets its own elements of the action. `luck` is that of the step. */
    __forceinline__ void act(Input *inputs, word luck, Action &action) const
    {
        constexpr int SIZE = ACTION_SIZE / MOVERS;
        if (seat.layer_count)
            think(inputs);
        for (int e = 0; e < SIZE; e++) {
            const int element = number % MOVERS * SIZE + e;
            const word draw = mixed(luck + element * LUCK_PER_DRAW);
            if constexpr (IS_CONTINUOUS) {
                const int *scale = seat.scale + int64(member) * (1 + 2 * SIZE);
                const int64 low = scale[1 + 2 * e], high = scale[2 + 2 * e];
                const int64 value = seat.layer_count ? sums[e] : low + (draw * (high - low) >> 32);
                action.set(element, scaled(float(min(max(value, low), high)), scale[0]));
            } else {
                action.set(element, seat.layer_count ? best() : drawn(draw));
            }
        }
    }

    INLINE word mixed(word luck)
    {
        constexpr word MIXERS[] = {LUCK_MIXERS};
        UNROLLED for (const word mixer : MIXERS)
            luck = (luck ^ luck >> 16) * mixer;
        return luck ^ luck >> 16;
    }
};
