// The last sights of the episodes that a command ended. They are packed together as they come,
// from the group's first lane, so the host reads only as many as there are.
module final_memory
  import build_pkg::*;
  import card_pkg::*;
  import protocol_pkg::*;
(
    input  logic                  clock,
    input  logic                  start,      // of a command
    input  row_t                  first_row,
    input  logic      [UNITS-1:0] ended,
    input  final_t    [UNITS-1:0] final_records,
    input  bus_read_t             bus_read,
    output bus_data_t             bus_data
);

  typedef logic [index_bits(LANES)-1:0] place_t;
  typedef logic [$clog2(UNITS+1)-1:0] count_t;

  // First clock: count the ended lanes ahead of each unit, and in the whole row.
  count_t [UNITS:0] ahead;
  logic [UNITS-1:0] counted;
  final_t [UNITS-1:0] counted_records;

  always_ff @(posedge clock) begin
    automatic count_t count = '0;
    for (int unit = 0; unit < UNITS; unit++) begin
      ahead[unit] <= count;
      count += count_t'(ended[unit]);
    end
    ahead[UNITS] <= count;
    counted <= ended;
    counted_records <= final_records;
  end

  // Second clock: the sights take the next free places. Those are consecutive, so each falls to a
  // different port of the column, in the row being filled or the one after it.
  place_t free;
  logic [UNITS-1:0] write;
  row_t [UNITS-1:0] write_row;
  final_t [UNITS-1:0] write_data;

  always_ff @(posedge clock) begin
    free <= start ? place_t'(32'(first_row) * UNITS) : free + place_t'(ahead[UNITS]);
    for (int port = 0; port < UNITS; port++) begin
      automatic count_t turn = count_t'((port - 32'(free)) % UNITS);
      automatic final_t record = '0;
      for (int unit = 0; unit < UNITS; unit++) begin
        if (counted[unit] && ahead[unit] == turn) record |= counted_records[unit];
      end
      write[port] <= turn < ahead[UNITS];
      write_row[port] <= row_t'((32'(free) + (UNITS - 1 - port)) / UNITS);
      write_data[port] <= record;
    end
  end

  output_column #(.REGION(REGION_FINALS), .BITS($bits(final_t))) finals (.*);

endmodule
