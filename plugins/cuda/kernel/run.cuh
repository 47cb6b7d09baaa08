/* One command for every lane: lane.sv, with branches around whatever a lane does not need. */

constexpr word NOT_A_NUMBER = 0x7FC00000;

INLINE word &stored(const Command &c, int w, int64 index)
{
    return c.lanes[w % LANE_ARRAYS][w / LANE_ARRAYS * c.count + index];
}

INLINE void complain(const Command &c, uint64 cause, int64 lane, int64 number = 0, double value = 0)
{
    Complaint &first = *c.desk->complaint;
    if (atomicCAS(&first.cause, 0ull, cause) == 0)
        first.lane = lane, first.number = number, first.value = value;
}

template <typename T> INLINE double element_of(const Command &c, int64 i)
{
    return static_cast<const T *>(c.actions)[i];
}

/* False if it is not allowed. With no desk, the host has seen to that. */
INLINE bool read_action(const Command &c, int64 index, Action &action)
{
    bool is_allowed = true;
    UNROLLED for (int e = 0; e < SHOWN_ACTION_SIZE; e++) {
        const int64 i = index * SHOWN_ACTION_SIZE + e;
        const double value = c.action_dtype == DTYPE_INT64     ? element_of<int64>(c, i)
                             : c.action_dtype == DTYPE_INT32   ? element_of<int>(c, i)
                             : c.action_dtype == DTYPE_FLOAT32 ? element_of<float>(c, i)
                             : c.action_dtype == DTYPE_UINT8   ? element_of<unsigned char>(c, i)
                                                               : element_of<double>(c, i);
        if (!c.desk || (value >= c.desk->lows[e] && value <= c.desk->highs[e] &&
                        (IS_CONTINUOUS || value == int64(value)))) {
            action.set(e, IS_CONTINUOUS ? __float_as_uint(value) : word(int64(value)));
        } else {
            complain(c, BAD_ACTION, index, e, value);
            is_allowed = false;
        }
    }
    return is_allowed;
}

/* An episode's steps and returns so far, from the rows that `Launcher.launch` describes. They are
 * loaded along with the lane, so that the waits overlap. */
struct Episode {
    static constexpr int ROWS = 1 + SHOWN_PLAYERS;
    double sums[ROWS];

    __forceinline__ void load(const Command &c, int64 index)
    {
        UNROLLED for (int row = 0; row < ROWS; row++)
            sums[row] = c.tally[row * c.count + index];
    }

    __forceinline__ void add(const word *reward)
    {
        UNROLLED for (int row = 0; row < ROWS; row++)
            sums[row] += row ? __uint_as_float(reward[row - 1]) : 1;
    }

    /* Nothing waits for an atomic sum whose result goes unused. */
    __forceinline__ void store(const Command &c, int64 index, bool is_done) const
    {
        UNROLLED for (int row = 0; row < ROWS; row++)
            c.tally[row * c.count + index] = is_done ? 0 : sums[row];
        if (is_done && sums[1] == sums[1]) {
            UNROLLED for (int row = 0; row <= ROWS; row++)
                atomicAdd(&c.tally[(ROWS + row) * c.count + index], row < ROWS ? sums[row] : 1);
        }
    }
};

struct Outcome {
    word reward[PLAYERS], terminated, truncated;
    word alarm;
    bool restarts;
};

/* All that comes before a reset. */
INLINE Outcome advance(const Command &c, int64 index, Lane &lane)
{
    const bool steps = c.op == OP_STEP || c.op == OP_STEP_THEN_RESET;
    Outcome outcome = {};
    Action action;
    Episode episode = {};
    if (c.tally && steps)
        episode.load(c, index);
    if (c.seeds)
        lane.seed(c.seeds[index]);
    if (c.keys)
        stir(c.keys + 2 * index, lane.words, lane.words);

    if (!steps) {
        outcome.restarts = c.op == OP_RESET;
        if (outcome.restarts && c.tally)
            episode.store(c, index, false);
    } else if (!read_action(c, index, action)) {
        outcome.alarm = NOT_A_NUMBER;
    } else if (!lane.has_ended()) {
        word tally[TALLY_WORDS] = {};
        lane.step(action.words, tally);
        lane_report({}, tally, outcome.reward, &outcome.terminated, &outcome.truncated);
        outcome.restarts = c.op == OP_STEP_THEN_RESET && lane.has_ended();
        if (c.tally) {
            episode.add(outcome.reward);
            episode.store(c, index, lane.has_ended());
        }
    } else if (c.refuses_ended) {
        complain(c, HAD_ENDED, index);
        outcome.alarm = NOT_A_NUMBER;
    } else {
        outcome.restarts = true;
    }
    return outcome;
}

INLINE void report(const Command &c, int64 index, const Outcome &outcome)
{
    UNROLLED for (int player = 0; player < SHOWN_PLAYERS; player++)
        c.reward[index * SHOWN_PLAYERS + player] =
            outcome.alarm ? outcome.alarm : outcome.reward[player];
    c.terminated[index] = outcome.terminated;
    c.truncated[index] = outcome.truncated;
    if (c.done)
        c.done[index] = outcome.terminated | outcome.truncated;
}

extern "C" __global__ void __launch_bounds__(BLOCK) kernel(const Command c)
{
    __shared__ word stages[BLOCK / 32][STAGE_WORDS];
    const int me = threadIdx.x % 32;
    const int64 index = int64(blockIdx.x) * BLOCK + threadIdx.x, first = index - me;
    if (first >= c.count)
        return;
    const Warp warp = {stages[threadIdx.x / 32], first, int(min(c.count - first, 32ll)), me};
    const bool exists = index < c.count; /* a spare thread still helps its warp to store */
    const bool is_chosen = exists && (!c.mask || c.mask[index]);

    Lane lane = {{}, c.desk ? c.desk->settings : c.settings, {c.memory, c.word_stride}};
    if (!exists) { /* nothing that it sees is stored, but it needs a memory to look at */
        lane.memory.first += first * c.lane_stride;
    } else {
        lane.settings += index * (c.desk ? c.desk->stride : c.stride);
        lane.memory.first += index * c.lane_stride;
        if (!(c.seeds && is_chosen)) {
            UNROLLED for (int w = 0; w < LANE_WORDS; w++)
                lane.words[w] = stored(c, w, index);
        }
    }
    Outcome outcome = {};
    if (is_chosen)
        outcome = advance(c, index, lane);

    /* A loop, so that the env's `observe` is compiled once. Most warps go round only once. */
    const bool looks_twice = __any_sync(~0u, c.finals[0] && outcome.restarts);
    ROLLED for (bool is_final = looks_twice;; is_final = false) {
        if (!is_final && is_chosen) {
            if (outcome.restarts)
                lane.reset();
            UNROLLED for (int w = 0; w < LANE_WORDS; w++)
                stored(c, w, index) = lane.words[w];
            if (const word alarm = lane.alarm()) {
                outcome.alarm = alarm;
                if (c.desk)
                    complain(c, FAULT, index, alarm - NOT_A_NUMBER);
            }
        }
        if (!c.reward)
            return;
        if (!is_final && exists)
            report(c, index, outcome);

        void *to[COLUMNS], *also[COLUMNS];
        UNROLLED for (int i = 0; i < COLUMNS; i++) {
            to[i] = is_final ? c.finals[i] : c.columns[i];
            also[i] = c.all_finals && !looks_twice ? c.finals[i] : nullptr;
        }
        show(warp, lane, to, also);
        if (!is_final)
            return;
    }
}
