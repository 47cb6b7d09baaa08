// A `lag` in a RAM, for many bits and many clocks.
module long_lag #(
    parameter int BITS   = 1,
    parameter int CLOCKS = 4   // at least 4
) (
    input  logic            clock,
    input  logic            reset,
    input  logic [BITS-1:0] in,
    output logic [BITS-1:0] out
);

  localparam int STORED = CLOCKS - 2;  // the RAM takes two clocks to read

  typedef logic [$clog2(STORED+1)-1:0] address_t;

  address_t write_address, read_address;

  always_ff @(posedge clock) begin
    write_address <= reset ? address_t'(STORED) : write_address + 1'b1;
    read_address  <= reset ? '0 : read_address + 1'b1;
  end

  ram #(.DEPTH(2 ** $bits(address_t)), .PART_BITS(BITS)) buffer (
      .write(1'b1),
      .write_data(in),
      .read(1'b1),
      .read_data(out),
      .*
  );

endmodule
