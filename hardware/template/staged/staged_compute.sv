// `compute` for rules in segments. A lane goes round its unit for as many passes as it needs, and
// many are on their way at once:
//
//   a new row --+--> compute_single --+--> done
//               |                     |
//               +---- waiting <-------+
//               +---- word_memory <---+
//
// Both ways back keep their order. Lanes finish in any order, and each leaves room for another.
module staged_compute
  import build_pkg::*;
  import card_pkg::*;
  import lane_pkg::*;
  import protocol_pkg::*;
  import staged_pkg::*;
(
    input logic clock,
    input logic reset,

    // These hold still for the whole command.
    /* verilator lint_off UNUSEDSIGNAL */
    input doorbell_t command,
    /* verilator lint_on UNUSEDSIGNAL */
    input settings_t settings,

    output logic has_room,  // for another row
    output logic occupied,  // from the clock after a `read`
    output logic moves,     // a lane is entering a unit
    input  logic read,
    input  row_t read_row,

    // These come COLUMN_CLOCKS after `read`.
    /* verilator lint_off UNUSEDSIGNAL */
    input pass_t                              pass,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic  [UNITS-1:0]                  mask,
    input logic  [UNITS-1:0][ACTION_BITS-1:0] actions,
    input logic  [UNITS-1:0][           63:0] seeds,
    input lane_t [UNITS-1:0]                  lanes,
    input own_t  [UNITS-1:0]                  owns,

    output logic    [UNITS-1:0] done,
    output row_t    [UNITS-1:0] done_rows,
    output lane_t   [UNITS-1:0] lanes_next,
    output result_t [UNITS-1:0] results,
    output logic    [UNITS-1:0] ended,
    output final_t  [UNITS-1:0] final_records,

    input  bus_write_t bus_write,
    input  bus_read_t  bus_read,
    output bus_data_t  bus_data
);

  // What stays the same from pass to pass.
  typedef struct packed {
    row_t row;
    op_t op;
    logic [ACTION_BITS-1:0] action;
    own_t own;
  } ticket_t;

  logic arrives;
  row_t row;
  logic [UNITS-1:0] enters, is_full, is_empty;
  bus_data_t unit_data[UNITS];

  delay #(.BITS(1 + $bits(row_t)), .CLOCKS(COLUMN_CLOCKS)) beside_columns (
      .in ({read, read_row}),
      .out({arrives, row}),
      .*
  );

  for (genvar unit = 0; unit < UNITS; unit++) begin : g_unit
    ticket_t ticket, leaving, waited_ticket;
    progress_t now, next, waited;
    loaded_t answer, words;
    errand_t errand;
    logic leaves, is_final, is_done, terminated, truncated, is_answered;
    logic [63:0] seed;
    logic [PLAYERS-1:0][31:0] reward;
    logic [OBS_BITS-1:0] obs;
    logic [INFO_BITS-1:0] info;
    logic [$clog2(UNIT_LANES):0] count;
    /* verilator lint_off UNUSEDSIGNAL */
    logic half_full, is_waiting;  // a lane waits no longer than its answer does
    wire own_t own = ticket.own;  // these two are only for a unit that is a `varied_lane`
    wire varies = 1'b1;
    /* verilator lint_on UNUSEDSIGNAL */

    wire is_chosen = pass.active[unit] && (mask[unit] || !command.masked);
    wire goes_round = leaves && !is_done;
    wire returns = is_answered && !arrives;

    always_ff @(posedge clock) begin
      {ticket, now, answer, seed} <= {waited_ticket, waited, words, seeds[unit]};
      if (arrives) begin
        ticket <= '{row, is_chosen ? op_t'(command.op) : OP_HOLD, actions[unit], owns[unit]};
        {now.phase, now.lane} <= {BEGINNING, lanes[unit]};
      end
      enters[unit] <= arrives || returns;
      if (read != done[unit]) count <= read ? count + 1'b1 : count - 1'b1;
      if (reset) {enters[unit], count} <= '0;
    end

    compute_single single (.op(ticket.op), .action(ticket.action), .*);

    delay #(.CLOCKS(LATENCY)) occupancy (.in(enters[unit]), .out(leaves), .*);
    delay #(.BITS($bits(ticket_t)), .CLOCKS(LATENCY)) beside_unit (
        .clock,
        .reset(1'b0),
        .in(ticket),
        .out(leaving)
    );

    fifo #(.BITS($bits({leaving, next})), .DEPTH(UNIT_LANES)) waiting (
        .push(goes_round),
        .push_data({leaving, next}),
        .valid(is_waiting),
        .ready(returns),
        .data({waited_ticket, waited}),
        .*
    );

    word_memory #(.UNIT(unit)) memory (
        .asks(goes_round),
        .row(leaving.row),
        .valid(is_answered),
        .ready(returns),
        .bus_data(unit_data[unit]),
        .*
    );

    assign is_full[unit] = count[$clog2(UNIT_LANES)];
    assign is_empty[unit] = count == 0;
    assign done[unit] = leaves && is_done;
    assign done_rows[unit] = leaving.row;
    assign lanes_next[unit] = next.lane;
    assign ended[unit] = leaves && is_final;
    assign final_records[unit] = {32'(leaving.row) * UNITS + unit, sight_of(obs, info)};
    assign results[unit] = '{
            flags: '{seq: command.seq, truncated: truncated, terminated: terminated},
            reward: reward,
            sight: sight_of(obs, info)
        };
  end

  assign moves = enters != 0;
  assign has_room = is_full == 0;
  assign occupied = is_empty != '1;

  always_comb begin
    bus_data = '0;
    for (int unit = 0; unit < UNITS; unit++) bus_data |= unit_data[unit];
  end

endmodule
