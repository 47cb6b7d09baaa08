// Runs one command at a time: fetches its descriptor, checks it, and walks its rows.
//
// Rows go in waves of as many as the units hold at once. With frame skip a wave goes round once
// for each tick before the next wave starts, so the units stay full and no memory holds a
// half-finished step. With rules in segments, the units take each lane round themselves, so a row
// goes in once, when they have room.
module sequencer
  import build_pkg::*;
  import card_pkg::*;
  import lane_pkg::*;
  import protocol_pkg::*;
(
    input logic       clock,
    input logic       reset,
    input bus_write_t bus_write,

    input  logic      queued,
    input  doorbell_t next_command,
    output logic      take,
    output logic      finished,      // until `recorded`
    output outcome_t  outcome,
    input  logic      recorded,

    // The bus may use the lane memory between commands.
    input  logic lanes_wanted,
    output logic lanes_granted,

    output doorbell_t command,
    output settings_t settings,
    output logic      start,
    output row_t      first_row,
    output logic      read,
    output row_t      read_row,
    output pass_t     pass,       // comes with that row's data
    output logic      write,      // a row's last pass is leaving the units
    output row_t      write_row,
    input  logic      has_room,
    input  logic      occupied,   // only with rules in segments

    output logic        begins,  // an evaluation of `count` jobs
    output logic [31:0] count,
    input  logic        playing
);

  localparam int WAVE_ROWS = LATENCY + 1;
  localparam int LANE_BITS = index_bits(LANES) + 1;  // with room for a range that overshoots

  typedef logic [$clog2(MAX_FRAME_SKIP+1)-1:0] passes_t;
  typedef logic [index_bits(WAVE_ROWS)-1:0] position_t;

  enum logic [2:0] {IDLE, FETCH, CHECK, RUN, DRAIN, PLAY, FINISH} state;

  // The descriptor, and what follows from it a clock later.

  descriptor_t descriptor;
  logic fetched, count_fits, skip_fits;
  logic [LANE_BITS-1:0] last_lane;
  passes_t passes;

  input_column #(
      .REGION(REGION_DESCRIPTORS),
      .BITS($bits(descriptor_t)),
      .STRIDE(DESCRIPTOR_STRIDE),
      .RECORDS(TILES),
      .PORTS(1)
  ) descriptors (
      .read(take),
      .read_row(tile_t'(next_command.slot)),
      .read_data(descriptor),
      .*
  );

  delay #(.CLOCKS(COLUMN_CLOCKS)) fetching (.clock, .reset, .in(take), .out(fetched));

  wire evaluates = JOBS > 0 && command.op == OP_EVALUATE;
  wire steps = command.op == OP_STEP || command.op == OP_STEP_THEN_RESET || evaluates;
  wire row_t last_row = row_t'(32'(last_lane) / UNITS);

  assign count     = descriptor.count;
  assign settings  = descriptor.settings;
  assign first_row = row_t'(32'(command.slot) * (TILE_LANES / UNITS));

  always_ff @(posedge clock) begin
    last_lane <= LANE_BITS'(32'(command.slot) * TILE_LANES + descriptor.count - 1);
    count_fits <= descriptor.count != 0 && descriptor.count <= (evaluates ? JOBS : LANES);
    skip_fits <= !steps || settings.frame_skip != 0 && settings.frame_skip <= MAX_FRAME_SKIP;
    passes <= steps && !IS_STAGED ? passes_t'(settings.frame_skip) : 1;
  end

  // The command's progress.

  wire range_fits = count_fits && (evaluates || 32'(last_lane) < LANES);
  logic issued_all;

  assign take = state == IDLE && queued && !lanes_wanted;
  assign start = state == CHECK;
  assign begins = start && evaluates && range_fits && skip_fits;
  assign finished = state == FINISH;

  always_ff @(posedge clock) begin
    lanes_granted <= state == IDLE && lanes_wanted;
    if (take) command <= next_command;
    case (state)
      IDLE: if (take) state <= FETCH;
      FETCH: if (fetched) state <= CHECK;
      CHECK: begin
        state <= FINISH;
        if (command.op == OP_LEASE) outcome <= OUTCOME_DONE;
        else if (command.op > OP_SEED && !evaluates) outcome <= OUTCOME_BAD_OP;
        else if (!range_fits) outcome <= OUTCOME_BAD_RANGE;
        else if (!skip_fits) outcome <= OUTCOME_BAD_FRAME_SKIP;
        else begin
          outcome <= OUTCOME_DONE;
          state   <= evaluates ? PLAY : RUN;
        end
      end
      RUN: if (issued_all) state <= DRAIN;
      // The last row is in memory within four clocks, sooner than anyone can ask for it.
      DRAIN: if (IS_STAGED ? !occupied : write && write_row == last_row) state <= FINISH;
      PLAY: if (!playing) state <= FINISH;
      default: if (recorded) state <= IDLE;
    endcase
    if (reset) state <= IDLE;
  end

  // The walk. The last wave may be short, and then idles until its first row comes round.

  position_t position;
  passes_t passes_left;
  row_t wave_row;
  logic in_range;
  pass_t issued;

  wire at_last_row = read_row == last_row;

  assign read = state == RUN && in_range && has_room;
  assign issued_all = at_last_row && issued.last && has_room;
  assign issued.last = passes_left == 1;
  assign issued.first = passes_left == passes;

  for (genvar unit = 0; unit < UNITS; unit++) begin : g_unit
    assign issued.active[unit] = read && !(at_last_row && 32'(last_lane) % UNITS + 1 <= unit);
  end

  always_ff @(posedge clock) begin
    if (state != RUN) begin
      {position, in_range} <= {position_t'(0), 1'b1};
      {read_row, wave_row} <= {2{first_row}};
      passes_left <= passes;
    end else if (!has_room) begin
      // The walk waits.
    end else if (position != position_t'(WAVE_ROWS - 1)) begin
      position <= position + 1'b1;
      if (at_last_row) in_range <= 1'b0;
      else read_row <= read_row + 1'b1;
    end else begin
      {position, in_range} <= {position_t'(0), 1'b1};
      {read_row, wave_row} <= {2{issued.last ? read_row + 1'b1 : wave_row}};
      passes_left <= issued.last ? passes : passes_left - 1'b1;
    end
    if (start) write_row <= first_row;
    else if (write) write_row <= write_row + 1'b1;
  end

  delay #(.BITS($bits(pass_t)), .CLOCKS(COLUMN_CLOCKS)) reading (
      .clock,
      .reset(1'b0),
      .in(issued),
      .out(pass)
  );

  delay #(.CLOCKS(COLUMN_CLOCKS + WAVE_ROWS)) computing (
      .in (read && issued.last),
      .out(write),
      .*
  );

endmodule
