// `lane` or `staged_lane`, with some words of its settings from the lane's own record. A card that
// is built with --per-lane pipelines this module into `compute_single`.
//
// `own_pkg` is generated. It says how many words those are, and the place of each in `settings_t`.
module varied_lane
  import lane_pkg::*;
  import own_pkg::*;
`ifdef ENV_STAGED
  import staged_pkg::*;
`endif
(
    input  settings_t                       settings,
    input  logic      [OWN_WORDS-1:0][31:0] own,
    input  logic                            varies,      // else `own` is ignored
    input  op_t                             op,
    input  logic      [    ACTION_BITS-1:0] action,
    input  logic      [               63:0] seed,
`ifdef ENV_STAGED
    input  progress_t                       now,
    input  loaded_t                         answer,
    output progress_t                       next,
    output errand_t                         errand,
    output logic                            is_final,
    output logic                            is_done,
`else
    input  logic                            last,
    input  lane_t                           lane_now,
    input  tally_t                          tally,
    output lane_t                           lane_next,
    output tally_t                          tally_next,
    output logic      [       OBS_BITS-1:0] final_obs,
    output logic      [      INFO_BITS-1:0] final_info,
`endif
    output logic      [  PLAYERS-1:0][31:0] reward,
    output logic                            terminated,
    output logic                            truncated,
    output logic      [       OBS_BITS-1:0] obs,
    output logic      [      INFO_BITS-1:0] info
);

  localparam int WORDS = ($bits(settings_t) + 31) / 32;

  logic [WORDS-1:0][31:0] words;

  always_comb begin
    words = (32 * WORDS)'(settings);
    for (int i = 0; i < OWN_WORDS; i++) if (varies) words[OWN_PLACES[i]] = own[i];
  end

`ifdef ENV_STAGED
  staged_lane rules (.settings(settings_t'(words)), .*);
`else
  lane rules (.settings(settings_t'(words)), .*);
`endif

endmodule
