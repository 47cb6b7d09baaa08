// The memories of one unit's lanes, in block RAM with one port to read and one to write.
//
// Errands wait in a queue, which cannot overflow with UNIT_LANES on their way. Each takes a clock
// for every access that it wants, or one if it wants none, and each is answered in its turn.
module word_memory
  import build_pkg::*;
  import card_pkg::*;
  import plan_pkg::*;
  import protocol_pkg::*;
  import staged_pkg::*;
#(
    parameter int UNIT = 0  // it has lane UNIT, and every UNITS-th after that
) (
    input logic clock,
    input logic reset,

    input logic    asks,
    input row_t    row,
    input errand_t errand,

    output logic    valid,
    input  logic    ready,
    output loaded_t words,  // only those that were wanted mean anything

    input  bus_write_t bus_write,
    input  bus_read_t  bus_read,
    output bus_data_t  bus_data
);

  // A lane has whole beats here. Only the bus sees it padded to a power of two.
  localparam int unsigned BEATS = max((4 * MEMORY_WORDS + BUS_BYTES - 1) / BUS_BYTES, 1);
  localparam int unsigned STRIDE_BEATS = MEMORY_STRIDE / BUS_BYTES;
  localparam int WORDS = BEATS * BUS_BYTES / 4;
  localparam int UNSEEN = COLUMN_CLOCKS + 1;  // the earlier accesses that a read is too soon for

  typedef logic [index_bits(ROWS * WORDS)-1:0] place_t;

  // An access on its way.
  typedef struct packed {
    logic ends_errand;
    logic is_wanted;
    logic [LOADS-1:0] load;  // a bit for which it is, if it is one
    logic [UNSEEN-1:0] follows;  // which of those before it have the same place, the latest first
    place_t place;
    logic [31:0] value, mask;
  } task_t;

  // The errand in hand gives up an access on each clock.

  logic is_queued, is_in_hand, unused_half_full, unused_answers_half_full;
  row_t queued_row;
  errand_t queued, in_hand;
  place_t first_place;
  access_t access;
  task_t issued;

  wire [ACCESSES-1:0] later = in_hand.wanted & in_hand.wanted - 1'b1;
  wire [ACCESSES-1:0] chosen = in_hand.wanted & ~later;

  fifo #(.BITS($bits({row, errand})), .DEPTH(UNIT_LANES)) errands (
      .push(asks),
      .push_data({row, errand}),
      .half_full(unused_half_full),
      .valid(is_queued),
      .ready(later == 0),
      .data({queued_row, queued}),
      .*
  );

  always_comb begin
    access = '0;
    for (int i = 0; i < LOADS; i++) access.address |= chosen[i] ? in_hand.loads[i] : '0;
    for (int i = 0; i < STORES; i++) access |= chosen[LOADS+i] ? in_hand.stores[i] : '0;
  end

  always_ff @(posedge clock) begin
    if (later == 0) begin
      {is_in_hand, in_hand} <= {is_queued, queued};
      first_place <= place_t'(32'(queued_row) * WORDS);
    end
    if (later != 0 || !is_queued) in_hand.wanted <= later;
    issued <= '{
        ends_errand: is_in_hand && later == 0,
        is_wanted: chosen != 0,
        load: chosen[LOADS-1:0],
        follows: '0,
        place: first_place + place_t'(access.address),
        value: access.value,
        mask: access.mask
    };
    if (reset) {is_in_hand, in_hand.wanted, issued.ends_errand, issued.is_wanted} <= '0;
  end

  // It reads its word, and writes it back changed. If the RAM is yet to have that word from an
  // earlier access, it comes from `recent`.

  task_t [UNSEEN-1:0] trail;
  logic [UNSEEN-1:0][31:0] recent;
  logic [31:0] stored, word;
  loaded_t loaded;

  /* verilator lint_off UNUSEDSIGNAL */
  wire task_t reading = trail[COLUMN_CLOCKS-1], writing = trail[COLUMN_CLOCKS];
  /* verilator lint_on UNUSEDSIGNAL */

  always_comb begin
    word = stored;
    for (int i = UNSEEN - 1; i >= 0; i--) if (reading.follows[i]) word = recent[i];
  end

  always_ff @(posedge clock) begin
    trail  <= {trail[UNSEEN-2:0], issued};
    recent <= {recent[UNSEEN-2:0], word & ~reading.mask | reading.value};
    for (int i = 0; i < LOADS; i++) if (reading.load[i]) loaded[i] <= word;
    for (int i = 0; i < UNSEEN; i++) begin
      trail[0].follows[i] <= trail[i].is_wanted && trail[i].place == issued.place;
      if (reset) {trail[i].ends_errand, trail[i].is_wanted} <= '0;
    end
  end

  fifo #(.BITS($bits(loaded_t)), .DEPTH(UNIT_LANES)) answers (
      .push(writing.ends_errand),
      .push_data(loaded),
      .half_full(unused_answers_half_full),
      .data(words),
      .*
  );

  // The RAM, and this unit's part of the bus's region.

  function automatic logic is_own(beat_t beat);
    return 32'(beat) / STRIDE_BEATS % UNITS == UNIT && 32'(beat) % STRIDE_BEATS < BEATS;
  endfunction

  function automatic beat_t own_beat(beat_t beat);
    return beat_t'(32'(beat) / STRIDE_BEATS / UNITS * BEATS + 32'(beat) % STRIDE_BEATS);
  endfunction

  bus_write_t own_write;
  bus_read_t own_read;

  always_comb begin
    {own_write, own_read} = {bus_write, bus_read};
    own_write.valid &= is_own(bus_write.beat);
    own_write.beat = own_beat(bus_write.beat);
    own_read.valid &= is_own(bus_read.beat);
    own_read.beat = own_beat(bus_read.beat);
  end

  if (MEMORY_WORDS > 0) begin : g_words
    column #(.REGION(REGION_MEMORY), .BITS(32), .RECORDS(ROWS * WORDS), .PORTS(1)) all_words (
        .bus_write(own_write),
        .bus_read(own_read),
        .read(issued.is_wanted),
        .read_row(issued.place),
        .read_data(stored),
        .write(writing.is_wanted),
        .write_row(writing.place),
        .write_data(recent[0]),
        .*
    );
  end else begin : g_none
    assign {stored, bus_data} = '0;
  end

endmodule
