// The whole card behind its PCIe core: one clock, an AXI4 port for data, an AXI-Lite port for
// control, and no vendor primitives. docs/card/protocol.md says what the host sees.
//
//   AXI-Lite -- control -- slots -- sequencer
//                                       | rows
//   AXI4 -- bus_writer --> actions --+  v       +--> results --+
//                          mask      +> compute +--> finals    +--> bus_reader -- AXI4
//                          seeds, own|          |              |
//                          lanes ----+          +--> lanes ----+
//                                               |              |
//                   round, jobs, weights --> evaluator --> scores
module pipeline
  import build_pkg::*;
  import card_pkg::*;
  import lane_pkg::*;
  import protocol_pkg::*;
(
    input  logic clock,
    input  logic reset,  // synchronous; one clock is enough
    output logic busy,   // a command is pending

    input  logic [           3:0] s_axi_awid,
    input  logic [          63:0] s_axi_awaddr,
    input  logic [           7:0] s_axi_awlen,
    input  logic [           2:0] s_axi_awsize,
    input  logic [           1:0] s_axi_awburst,
    input  logic                  s_axi_awvalid,
    output logic                  s_axi_awready,
    input  logic [  BUS_BITS-1:0] s_axi_wdata,
    input  logic [BUS_BITS/8-1:0] s_axi_wstrb,
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic                  s_axi_wlast,    // `awlen` has already said
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic                  s_axi_wvalid,
    output logic                  s_axi_wready,
    output logic [           3:0] s_axi_bid,
    output logic [           1:0] s_axi_bresp,
    output logic                  s_axi_bvalid,
    input  logic                  s_axi_bready,
    input  logic [           3:0] s_axi_arid,
    input  logic [          63:0] s_axi_araddr,
    input  logic [           7:0] s_axi_arlen,
    input  logic [           2:0] s_axi_arsize,
    input  logic [           1:0] s_axi_arburst,
    input  logic                  s_axi_arvalid,
    output logic                  s_axi_arready,
    output logic [           3:0] s_axi_rid,
    output logic [  BUS_BITS-1:0] s_axi_rdata,
    output logic [           1:0] s_axi_rresp,
    output logic                  s_axi_rlast,
    output logic                  s_axi_rvalid,
    input  logic                  s_axi_rready,

    input  logic [19:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [19:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready
);

  if (UNITS != 1 && UNITS != 2 && UNITS != 4 && UNITS != 8 && UNITS != 16) begin : g_bad_units
    $error("UNITS must be 1, 2, 4, 8 or 16, not %0d", UNITS);
  end
  if (BUS_BITS != 128 && BUS_BITS != 256 && BUS_BITS != 512) begin : g_bad_bus
    $error("BUS_BITS must be 128, 256 or 512, not %0d", BUS_BITS);
  end
  if (LANES < TILE_LANES || LANES > MAX_LANES || LANES % TILE_LANES != 0) begin : g_bad_lanes
    $error("LANES must be a multiple of %0d up to %0d, not %0d", TILE_LANES, MAX_LANES, LANES);
  end

  // The bus

  bus_write_t bus_write;
  bus_read_t bus_read;
  bus_data_t lane_data, memory_data, result_data, final_data, score_data;
  logic writer_wants_lanes, reader_wants_lanes, lanes_granted, reading;

  bus_writer writer (
      .address({s_axi_awid, s_axi_awaddr, s_axi_awlen, s_axi_awsize, s_axi_awburst}),
      .lanes_wanted(writer_wants_lanes),
      .*
  );

  bus_reader reader (
      .address({s_axi_arid, s_axi_araddr, s_axi_arlen, s_axi_arsize, s_axi_arburst}),
      .lanes_wanted(reader_wants_lanes),
      .bus_data(lane_data | memory_data | result_data | final_data | score_data),
      .*
  );

  // Commands

  logic ask, ring, answered, refused, queued, take, finished, recorded, start, read;
  doorbell_t doorbell, next_command, command;
  status_t status;
  outcome_t outcome;
  events_t events;
  settings_t settings;
  row_t first_row, read_row;
  pass_t pass;
  logic playing, moves, has_room, occupied;
  /* verilator lint_off UNUSEDSIGNAL */
  logic write;
  row_t write_row;
  request_t [UNITS-1:0] requests;
  reply_t [UNITS-1:0] replies;
  logic begins;
  logic [31:0] count;
  /* verilator lint_on UNUSEDSIGNAL */

  control registers (.*);
  slots command_slots (.*);
  sequencer command_sequencer (.lanes_wanted(writer_wants_lanes || reader_wants_lanes), .*);

  assign events = '{
          busy_clocks: busy,
          commands: recorded,
          refusals: answered && refused,
          rows: moves || playing,
          read_clocks: reading,
          read_beats: s_axi_rvalid && s_axi_rready,
          write_beats: s_axi_wvalid && s_axi_wready
      };

  // Lanes

  logic [UNITS-1:0] mask, done, ended;
  row_t [UNITS-1:0] done_rows;
  logic [UNITS-1:0][ACTION_BITS-1:0] actions;
  logic [UNITS-1:0][63:0] seeds;
  lane_t [UNITS-1:0] lanes, lanes_next;
  own_t [UNITS-1:0] owns;
  result_t [UNITS-1:0] results;
  final_t [UNITS-1:0] final_records;

  input_column #(.REGION(REGION_ACTIONS), .BITS(ACTION_BITS)) action_memory (
      .read_data(actions),
      .*
  );
  input_column #(.REGION(REGION_MASK), .BITS(1)) mask_memory (.read_data(mask), .*);
  input_column #(.REGION(REGION_SEEDS), .BITS(64)) seed_memory (.read_data(seeds), .*);

  if (OWN_WORDS > 0) begin : g_own
    input_column #(.REGION(REGION_OWN), .BITS($bits(own_t))) own_memory (.read_data(owns), .*);
  end else begin : g_shared
    assign owns = '0;
  end

  column #(.REGION(REGION_LANES), .BITS($bits(lane_t))) lane_memory (
      .bus_data(lane_data),
      .read_data(lanes),
      .write(done),
      .write_row(done_rows),
      .write_data(lanes_next),
      .*
  );

`ifdef HAS_SEGMENTS
  staged_compute units (.bus_data(memory_data), .*);

  assign replies = '0;
`else
  compute units (.*);

  assign {done, done_rows} = {{UNITS{write}}, {UNITS{write_row}}};
  assign {moves, has_room, occupied, memory_data} = {read, 2'b10, bus_data_t'(0)};
`endif

  result_memory result_columns (.write(done), .write_row(done_rows), .bus_data(result_data), .*);
  final_memory final_column (.bus_data(final_data), .*);

  // Whole episodes, under a policy

`ifdef HAS_NETWORK
  evaluator episodes (.bus_data(score_data), .*);
`else
  assign {playing, score_data} = '0;
  assign requests = '0;
`endif

endmodule
