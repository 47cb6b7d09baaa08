// An episode's seed, as `lane_seeds` gives it: SplitMix64, from an origin that the host has mixed.
// The compiler pipelines this module into `spread_single`.
module spread
  import network_pkg::*;
(
    input  round_t        settings,
    input  logic   [31:0] episode,
    output logic   [63:0] seed
);

  logic [63:0] mixed;

  always_comb begin
    mixed = {settings.origin_high, settings.origin_low} + 64'(episode) * 64'h9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 64'hbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 64'h94d049bb133111eb;
    mixed ^= mixed >> 31;
  end

  assign seed = episode == 0 ? {settings.seed_high, settings.seed_low} : mixed >> 1;

endmodule
