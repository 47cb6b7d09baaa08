// A tap with a multiplier for each output. It brings each input to 16 bits, and adds its products
// with a row of weights. A product and its sum have the registers that a DSP block has.
module product_tap
  import build_pkg::*;
  import card_pkg::*;
  import fold_pkg::*;
  import network_pkg::*;
#(
    parameter int         WIDTH     = 1,
    parameter int         TURNS     = 1,
    parameter int         DUE       = 16,  // clocks from a turn's cue to its `sums`
    parameter int         BITS      = 32,  // of an input
    parameter int         ROWS_AT   = 0,   // in an owner's bytes
    parameter int         SCALES_AT = 0,
    parameter converter_t CONVERTER = ACTIVATION
) (
    input  logic                           clock,
    input  bus_write_t                     bus_write,
    /* verilator lint_off UNUSEDSIGNAL */
    input  cue_t                           cue,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic       [TURNS*BITS-1:0]    inputs,
    input  logic       [WIDTH-1:0][31:0]   sums,
    output logic       [WIDTH-1:0][31:0]   sums_next   // a clock later
);

  localparam int SCALE_BITS = CONVERTER == ACTIVATION ? $bits(curve_t) : $bits(range_t);
  localparam int CONVERTED = TABLE_CLOCKS + (CONVERTER == ACTIVATION ? ACTIVATION_LATENCY
      : CONVERTER == FLOAT_INPUT ? FLOAT_INPUT_LATENCY : INTEGER_INPUT_LATENCY);
  localparam int READ = DUE - 1 - TABLE_CLOCKS;

  // The input, as the layer takes it.

  logic [BITS-1:0] early, value;
  logic [SCALE_BITS-1:0] scale;
  logic [15:0] result, late_result;

  serialiser #(TURNS, BITS) in_turn (.load(cue.is_first), .value(early), .*);
  lag #(BITS, TABLE_CLOCKS - 1) beside_scales (.clock, .in(early), .out(value));

  weight_table #(SCALES_AT, SCALE_BITS, TURNS) scales (
      .owner(cue.owner),
      .entry(32'(cue.turn)),
      .data (scale),
      .*
  );

  if (CONVERTER == ACTIVATION) begin : g_hidden
    activation_single converter (.*);
  end else if (CONVERTER == FLOAT_INPUT) begin : g_float
    float_input_single converter (.*);
  end else begin : g_integer
    wire negative = CONVERTER == SIGNED_INPUT && value[BITS-1];

    integer_input_single converter (.value(25'($signed({negative, value}))), .*);
  end

  lag #(16, DUE - 2 - CONVERTED) input_wait (.clock, .in(result), .out(late_result));

  // Its products.

  logic [WIDTH-1:0][15:0] row;
  logic signed [15:0] factor;
  owner_t owner;
  turn_t turn;
  logic counts;

  lag #($bits({owner, turn}), READ) cue_wait (
      .clock,
      .in ({cue.owner, cue.turn}),
      .out({owner, turn})
  );
  lag #(1, TABLE_CLOCKS - 1) beside_rows (.clock, .in(is_within(turn, TURNS)), .out(counts));
  weight_table #(ROWS_AT, $bits(row), TURNS) rows (.entry(32'(turn)), .data(row), .*);

  always_ff @(posedge clock) factor <= counts ? late_result : '0;

  for (genvar j = 0; j < WIDTH; j++) begin : g_output
    logic signed [31:0] product, sum;

    always_ff @(posedge clock) begin
      product <= factor * $signed(row[j]);
      sum <= $signed(sums[j]) + product;
    end

    assign sums_next[j] = sum;
  end

endmodule
