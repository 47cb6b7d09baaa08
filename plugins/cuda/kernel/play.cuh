/* A whole trial in one launch. A thread takes the next episode as soon as its own is over, so a
 * long one keeps no other waiting. */

constexpr int STEPS_BETWEEN_LOOKS = 64; /* at whether to stop */

INLINE Action actions_of(const Trial &trial, const Lane &lane, int64 member, word luck)
{
    word seen[SEEN_WORDS];
    Input inputs[MOST_INPUTS];
    int sums[WIDEST];
    if (trial.looks)
        observe(lane, seen);
    Action action;
    const int64 first = trial.turn ? number_in(seen, *trial.turn) : 0;
    const int64 end = min(trial.turn ? first + 1 : trial.seat_count, trial.seat_count);
    for (int number = first; number < end; number++) {
        const Seat &seat = trial.seats[number];
        const Player player = {trial, seen, number, seat.members > 1 ? int(member) : 0, seat, sums};
        player.act(inputs, luck, action);
    }
    return action;
}

/* A GPU's arithmetic need not keep the low bits of a NaN, which number the fault. */
INLINE double widened(word alarm) { return __longlong_as_double(0x7FFll << 52 | uint64(alarm) << 29); }

extern "C" __global__ void __launch_bounds__(BLOCK) kernel(const Trial trial)
{
    Lane lane = {{}, nullptr, {trial.memory + blockIdx.x * BLOCK + threadIdx.x, trial.threads}};
    int64 ticket = 0, member = 0, length = 0;
    word luck = 0;
    double returns[PLAYERS];
    for (;;) {
        if (length % STEPS_BETWEEN_LOOKS == 0 && *(volatile uint64 *)&trial.progress->stopped)
            return;
        if (length == 0) {
            if ((ticket = atomicAdd(&trial.progress->tickets, 1ull)) >= trial.total)
                return;
            member = ticket / trial.episodes;
            const int64 episode = ticket - member * trial.episodes;
            const uint64 seed = trial.seeds[episode];
            lane.settings = trial.settings + episode * trial.stride;
            lane.seed(seed);
            lane.reset();
            luck = seed ^ seed >> 32;
            UNROLLED for (double &sum : returns)
                sum = 0;
        }

        word tally[TALLY_WORDS] = {}, reward[PLAYERS], terminated, truncated;
        lane.step(actions_of(trial, lane, member, luck).words, tally);
        lane_report({}, tally, reward, &terminated, &truncated);
        UNROLLED for (int player = 0; player < PLAYERS; player++)
            returns[player] += __uint_as_float(reward[player]);
        luck += LUCK_PER_STEP;
        length++;

        const word alarm = lane.alarm();
        if (alarm || lane.has_ended()) {
            UNROLLED for (int player = 0; player < PLAYERS; player++)
                if (player < trial.seat_count)
                    trial.returns[ticket * trial.seat_count + player] =
                        alarm ? widened(alarm) : returns[player];
            trial.lengths[ticket] = length;
            length = 0;
        }
    }
}
