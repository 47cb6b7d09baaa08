// A part of every owner's weights. One entry is read whole on each clock, and comes TABLE_CLOCKS
// later. Each beat of an entry has a RAM of its own.
module weight_table
  import build_pkg::*;
  import card_pkg::*;
  import fold_pkg::*;
  import protocol_pkg::*;
#(
    parameter int START   = 0,  // in an owner's bytes
    parameter int BITS    = 1,
    parameter int ENTRIES = 1
) (
    input  logic                  clock,
    /* verilator lint_off UNUSEDSIGNAL */
    input  bus_write_t            bus_write,
    input  owner_t                owner,
    input  logic       [    31:0] entry,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic       [BITS-1:0] data
);

  localparam int unsigned ENTRY_BEATS = max(stride_of(BITS) / BUS_BYTES, 1);
  localparam int unsigned OWNER_BEATS = WEIGHT_BYTES / OWNERS / BUS_BYTES;
  localparam int unsigned FIRST = START / BUS_BYTES;

  typedef logic [index_bits(ENTRIES*OWNERS)-1:0] address_t;

  function automatic address_t address_of(int unsigned which, int unsigned whose);
    return address_t'((ENTRIES == 1 ? 0 : which * OWNERS) | whose % OWNERS);
  endfunction

  wire [31:0] place = 32'(bus_write.beat) % OWNER_BEATS;
  wire [31:0] offset = place - FIRST;

  /* verilator lint_off UNUSEDSIGNAL */
  bus_write_t late;
  /* verilator lint_on UNUSEDSIGNAL */
  address_t write_address, read_address;
  logic [index_bits(ENTRY_BEATS)-1:0] written_beat;
  logic is_ours;

  always_ff @(posedge clock) begin
    late <= bus_write;
    is_ours <= bus_write.valid && bus_write.region == REGION_WEIGHTS
        && int'(place) >= int'(FIRST) && place < FIRST + ENTRIES * ENTRY_BEATS;
    written_beat <= $bits(written_beat)'(offset % ENTRY_BEATS);
    write_address <= address_of(offset / ENTRY_BEATS, 32'(bus_write.beat) / OWNER_BEATS);
    read_address <= address_of(entry, 32'(owner));
  end

  for (genvar low = 0; low < BITS; low += BUS_BITS) begin : g_beat
    localparam int WIDTH = BITS - low < BUS_BITS ? BITS - low : BUS_BITS;
    localparam int BYTES = bytes_of(WIDTH);

    /* verilator lint_off UNUSEDSIGNAL */
    logic [8*BYTES-1:0] read_data;
    /* verilator lint_on UNUSEDSIGNAL */

    ram #(.DEPTH(ENTRIES * OWNERS), .PARTS(BYTES)) beats (
        .write(is_ours && 32'(written_beat) == low / BUS_BITS ? late.strobe[BYTES-1:0] : '0),
        .write_data(late.data[8*BYTES-1:0]),
        .read(1'b1),
        .*
    );

    assign data[low+:WIDTH] = read_data[WIDTH-1:0];
  end

endmodule
