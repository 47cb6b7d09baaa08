module awkward_reset (input logic [96:0] random, output logic [96:0] next);
  assign next = random;
endmodule

module awkward_tick (
    input  logic [96:0] state,
    input  logic [96:0] random,
    input  logic [34:0] action,
    output logic [96:0] next,
    output logic [ 3:0] reward,
    output logic        terminated
);
  assign next = state ^ random ^ 97'(action);
  assign {reward, terminated} = {next[6:3], next[2:0] == 0};
endmodule

module awkward_observe (input logic [96:0] state, output logic [4797:0] obs);
  assign obs = 4798'({50{state}});
endmodule
