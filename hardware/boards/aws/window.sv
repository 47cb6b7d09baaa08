// Answers the shell's PCIS port from two buffers, and so never waits for the card.
//
// The pipeline cannot face that port itself. It holds an access to the lanes until a command ends,
// where the shell allows 8 us; it takes weights in whole beats, where a processor stores a few
// bytes at a time; its regions span more than the BAR; and the shell would hide its refusals.
// So the host fills or empties a buffer, in any order, and `mover` does the rest.
module window
  import window_pkg::*;
(
    input logic clock,
    input logic reset,

    input  logic    [15:0] awid, arid,
    input  logic    [63:0] awaddr, araddr,
    input  logic    [ 7:0] awlen, arlen,
    input  logic           awvalid, arvalid,
    output logic           awready, arready,
    input  data_t          wdata,
    input  strobe_t        wstrb,
    input  logic           wvalid,
    output logic           wready,
    output logic    [15:0] bid, rid,
    output data_t          rdata,
    output logic           rlast, bvalid, rvalid,
    input  logic           bready, rready,

    output order_t       order,
    input  receipt_t     receipt,
    input  window_beat_t beat,      // that the mover is at
    output data_t        outgoing,  // two clocks after `beat`
    input  data_t        incoming,
    input  logic         arrives
);

  // The host's writes

  logic writing, write_ends;
  logic [15:0] write_id;
  place_t write_place, stored_place;
  strobe_t stored_bytes;
  data_t stored;

  wire takes = wvalid && wready;

  window_burst writes (
      .next_id(awid), .next_address(awaddr), .next_len(awlen),
      .next_valid(awvalid), .next_ready(awready),
      .valid(writing), .moves(takes), .id(write_id), .place(write_place), .last(write_ends),
      .*
  );

  assign wready = writing && !bvalid;

  always_ff @(posedge clock) begin
    {stored_place, stored} <= {write_place, wdata};
    stored_bytes <= takes ? wstrb : '0;
    if (!bvalid) bid <= write_id;
    bvalid <= bvalid ? !bready : takes && write_ends;
    for (int i = 0; i < $bits(order_t) / 8; i++) begin
      if (stored_place == CONTROL && stored_bytes[i]) order[8*i+:8] <= stored[8*i+:8];
    end
    if (reset) {stored_bytes, bvalid, order.tag} <= '0;
  end

  ram #(.DEPTH(WINDOW_BEATS), .PARTS(BEAT_BYTES)) to_card (
      .clock,
      .write(stored_place.is_control ? '0 : stored_bytes),
      .write_address(stored_place.beat),
      .write_data(stored),
      .read(1'b1),
      .read_address(beat),
      .read_data(outgoing)
  );

  // The host's reads, which change nothing

  logic reading, read_ends, answers_pile_up, is_fetched, fetched_control, fetched_last;
  logic [15:0] read_id, fetched_id;
  place_t read_place;
  data_t fetched;

  wire fetches = reading && !answers_pile_up;

  window_burst reads (
      .next_id(arid), .next_address(araddr), .next_len(arlen),
      .next_valid(arvalid), .next_ready(arready),
      .valid(reading), .moves(fetches), .id(read_id), .place(read_place), .last(read_ends),
      .*
  );

  ram #(.DEPTH(WINDOW_BEATS), .PART_BITS($bits(data_t))) from_card (
      .clock,
      .write(arrives),
      .write_address(beat),
      .write_data(incoming),
      .read(1'b1),
      .read_address(read_place.beat),
      .read_data(fetched)
  );

  delay #(.BITS(3 + $bits(read_id)), .CLOCKS(2)) beside_data (
      .in ({fetches, read_place.is_control, read_ends, read_id}),
      .out({is_fetched, fetched_control, fetched_last, fetched_id}),
      .*
  );

  fifo #(.BITS($bits({rid, rlast, rdata})), .DEPTH(8)) answers (
      .push(is_fetched),
      .push_data({fetched_id, fetched_last, fetched_control ? data_t'(receipt) : fetched}),
      .half_full(answers_pile_up),
      .valid(rvalid),
      .ready(rready),
      .data({rid, rlast, rdata}),
      .*
  );

endmodule
