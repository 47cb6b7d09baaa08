/* What a command does to a block of lanes: `lane.sv`, in stages. That module computes a reset and
 * a final observation for every lane, which is free on a card. Here only those that end pay.
 *
 * The file that includes this has defined the blocks, their sets of lanes, and each stage. */
#pragma once

static void report_nothing(struct block block)
{
    const struct command *command = block.command;
    size_t reward_bytes = (command->reward_is_double ? 8 : 4) * PLAYERS;
    memset(command->reward + block.first * reward_bytes, 0, block.count * reward_bytes);
    memset(command->terminated + block.first, 0, block.count);
    memset(command->truncated + block.first, 0, block.count);
}

static void run_block(struct block block, size_t *final_row)
{
    const int op = block.command->op;
    if (op == OP_SEED) {
        seed(block);
        return;
    }
    struct ends ends = {0};
    if (op == OP_STEP || op == OP_STEP_THEN_RESET)
        step(block, &ends);
    else
        report_nothing(block);
    if (op == OP_RESET)
        add_enabled(ends.before, block);
    restart(block, ends.before, NULL);
    if (op == OP_STEP_THEN_RESET) {
        lane_set ended;
        for (size_t i = 0; i < sizeof ended / sizeof *ended; i++)
            ended[i] = ends.terminated[i] | ends.truncated[i];
        restart(block, ended, block.command->final_lanes ? final_row : NULL);
    }
    show(block);
}
