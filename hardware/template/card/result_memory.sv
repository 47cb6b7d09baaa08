// Every lane's latest result, laid out so that one read fetches a group's with no padding.
//
// A result is cut into columns by the binary digits of its size, widest first: CartPole's 21 bytes
// are 16 + 4 + 1. The bus sees a tile's part of each column in turn, and then the next tile.
module result_memory
  import build_pkg::*;
  import card_pkg::*;
  import protocol_pkg::*;
(
    input  logic                  clock,
    input  logic      [UNITS-1:0] write,
    input  row_t      [UNITS-1:0] write_row,
    input  result_t   [UNITS-1:0] results,
    input  bus_read_t             bus_read,
    output bus_data_t             bus_data
);

  localparam int DIGITS = $clog2(RESULT_BYTES + 1);

  bus_data_t column_data[DIGITS];

  for (genvar digit = 0; digit < DIGITS; digit++) begin : g_digit
    if (RESULT_BYTES[digit]) begin : g_column
      localparam int BYTES = 1 << digit;
      localparam int START = RESULT_BYTES / (2 * BYTES) * (2 * BYTES);  // the wider columns' bytes
      localparam int unsigned BEATS = BYTES * TILE_LANES / BUS_BYTES;  // in one tile

      logic [UNITS-1:0][8*BYTES-1:0] write_data;
      bus_read_t own_read;

      for (genvar unit = 0; unit < UNITS; unit++) begin : g_unit
        assign write_data[unit] = results[unit][8*START+:8*BYTES];
      end

      assign own_read = '{
              valid: bus_read.valid && 32'(bus_read.beat) / BEATS == START / BYTES,
              region: bus_read.region,
              tile: '0,
              beat: beat_t'(32'(bus_read.tile) * BEATS | 32'(bus_read.beat) % BEATS)
          };

      output_column #(.REGION(REGION_RESULTS), .BITS(8 * BYTES)) part (
          .bus_read(own_read),
          .bus_data(column_data[digit]),
          .*
      );
    end else begin : g_none
      assign column_data[digit] = '0;
    end
  end

  always_comb begin
    bus_data = '0;
    for (int digit = 0; digit < DIGITS; digit++) bus_data |= column_data[digit];
  end

endmodule
