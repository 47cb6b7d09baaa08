// The next BITS bits of a stream, earliest word lowest, and the generator's state after them.
// A stream moves by whole words; with BITS = 0 it stands still and `random` is one zero bit.
module random_bits
  import random_pkg::*;
#(
    parameter  int BITS  = 32,
    localparam int WIDTH = BITS > 0 ? BITS : 1
) (
    input  rng_t             rng,
    output logic [WIDTH-1:0] random,
    output rng_t             next
);

  localparam int WORDS = (BITS + 31) / 32;

  /* verilator lint_off UNUSEDSIGNAL */
  logic [WORDS:0][31:0] words;
  /* verilator lint_on UNUSEDSIGNAL */

  always_comb begin
    words = '0;
    next  = rng;
    for (int i = 0; i < WORDS; i++) begin
      words[i] = rng_word(next[0], next[3]);
      next = rng_advance(next);
    end
  end

  assign random = WIDTH'(words);

endmodule
