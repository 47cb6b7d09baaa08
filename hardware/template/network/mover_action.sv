// One player's action, from its network's outputs.
module mover_action
  import lane_pkg::*;
  import network_pkg::*;
#(
    parameter int MOVER = 0
) (
    input  logic    [OUTPUTS-1:0][31:0]       sums,
    input  choice_t                           choice,
    input  logic    [INFO_BITS-1:0]           info,
    input  logic    [31:0]                    luck,
    output logic    [ACTION_BITS/MOVERS-1:0]  action
);

  if (IS_CONTINUOUS) begin : g_continuous
    for (genvar i = 0; i < OUTPUTS; i++) begin : g_output
      continuous_action #(MOVER * OUTPUTS + i) element (
          .sum(sums[i]),
          .low(choice.bounds[64*i+:32]),
          .high(choice.bounds[64*i+32+:32]),
          .frac(choice.frac),
          .random(choice.random),
          .luck,
          .action(action[32*i+:32])
      );
    end
  end else begin : g_discrete
    logic [OUTPUTS-1:0] legal;

    for (genvar i = 0; i < OUTPUTS; i++) begin : g_output
      assign legal[i] = choice.bounds[i] && (!HAS_MASK || info[MASK_AT[MOVER*OUTPUTS+i]]);
    end

    discrete_action #(OUTPUTS, $bits(action), MOVER) one_of (.random(choice.random), .*);
  end

endmodule
