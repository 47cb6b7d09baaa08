// A column that the card writes and the host reads.
module output_column
  import build_pkg::*;
  import card_pkg::*;
  import protocol_pkg::*;
#(
    parameter region_t REGION  = REGION_FINALS,
    parameter int      BITS    = 8,
    parameter int      RECORDS = LANES
) (
    input  logic                                                 clock,
    input  logic      [UNITS-1:0]                                write,
    input  logic      [UNITS-1:0][index_bits(RECORDS/UNITS)-1:0] write_row,
    input  logic      [UNITS-1:0][                     BITS-1:0] write_data,
    input  bus_read_t                                            bus_read,
    output bus_data_t                                            bus_data
);

  logic [UNITS*BITS-1:0] unused_read_data;

  column #(.REGION(REGION), .BITS(BITS), .RECORDS(RECORDS)) records (
      .bus_write('0),
      .read(1'b0),
      .read_row('0),
      .read_data(unused_read_data),
      .*
  );

endmodule
