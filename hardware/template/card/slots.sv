// Each slot's status, the rule that makes a repeated doorbell harmless, and the command queue.
//
// A slot has at most one command pending, so the queue cannot overflow. A reset clears every slot
// to epoch 0, which no lease has.
module slots
  import card_pkg::*;
  import protocol_pkg::*;
(
    input logic clock,
    input logic reset,

    // Held until `answered`: asks for the status of `doorbell.slot`, or with `ring` for a command.
    input  logic      ask,
    input  logic      ring,
    input  doorbell_t doorbell,
    output logic      answered,
    output status_t   status,
    output logic      refused,

    output logic      queued,
    output doorbell_t next_command,
    input  logic      take,
    input  logic      finished,
    /* verilator lint_off UNUSEDSIGNAL */
    input  doorbell_t command,
    /* verilator lint_on UNUSEDSIGNAL */
    input  outcome_t  outcome,
    output logic      recorded,

    output logic busy  // from a doorbell until no command is pending
);

  enum logic [2:0] {CLEAR, IDLE, READ, WAIT, JUDGE, ANSWER} state;

  tile_t clearing, address;
  status_t written;
  logic accepted, unused_half_full;
  logic [$clog2(TILES+1)-1:0] pending;

  wire push = state == ANSWER && accepted;

  assign answered = state == ANSWER;
  assign recorded = state == IDLE && finished;
  assign busy = ask && ring || pending != 0;

  always_comb begin
    case (state)
      CLEAR: {address, written} = {clearing, status_t'(0)};
      IDLE: begin
        address = tile_t'(command.slot);
        written = '{epoch: command.epoch, seq: command.seq, outcome: outcome};
      end
      default: begin
        address = tile_t'(doorbell.slot);
        written = '{epoch: doorbell.epoch, seq: doorbell.seq, outcome: OUTCOME_PENDING};
      end
    endcase
  end

  ram #(.DEPTH(TILES), .PART_BITS($bits(status_t))) statuses (
      .clock,
      .write(state == CLEAR || recorded || push),
      .write_address(address),
      .write_data(written),
      .read(state == READ),
      .read_address(tile_t'(doorbell.slot)),
      .read_data(status)
  );

  fifo #(.BITS($bits(doorbell_t)), .DEPTH(TILES)) queue (
      .push_data(doorbell),
      .half_full(unused_half_full),
      .valid(queued),
      .ready(take),
      .data(next_command),
      .*
  );

  wire same_epoch = doorbell.epoch == status.epoch;
  wire is_next = doorbell.op == OP_LEASE ? !same_epoch
      : same_epoch && doorbell.seq == status.seq + 1'b1;
  wire is_welcome = doorbell.epoch != 0 && is_next && status.outcome != OUTCOME_PENDING;
  wire is_repeat = doorbell.epoch != 0 && same_epoch && doorbell.seq == status.seq;

  always_ff @(posedge clock) begin
    case (state)
      CLEAR: begin
        clearing <= clearing + 1'b1;
        if (clearing == tile_t'(TILES - 1)) state <= IDLE;
      end
      IDLE: if (ask) state <= READ;
      READ: state <= WAIT;
      WAIT: state <= JUDGE;
      JUDGE: begin
        accepted <= ring && is_welcome;
        refused <= ring && !is_welcome && !is_repeat;
        state <= ANSWER;
      end
      default: state <= IDLE;
    endcase
    if (push) pending <= pending + 1'b1;
    if (recorded) pending <= pending - 1'b1;
    if (reset) begin
      state <= CLEAR;
      {clearing, pending} <= '0;
    end
  end

endmodule
