// Two envs with no game in them. Their shapes are awkward, and every input bit reaches an output.

module tiny_reset (
    input  logic [10:0] random,
    output logic [10:0] next
);
  assign next = random;
endmodule

module tiny_tick (
    input  logic [10:0]      state,
    input  logic             options,     // whether episodes can end
    input  logic [ 2:0][31:0] action,
    output logic [10:0]      next,
    output logic [10:0]      reward,
    output logic             terminated
);
  wire [32:0] folded = {1'b0, action[0]} ^ {action[1], 1'b0} ^ {1'b0, ~action[2]};
  assign next = {state[9:0], state[10]} + folded[10:0] ^ folded[21:11] ^ folded[32:22];
  assign reward = next;
  assign terminated = options && next[2:0] == 0;
endmodule

module tiny_observe (
    input  logic [10:0] state,
    output logic        obs
);
  assign obs = ^state;
endmodule

module wide_reset (
    input  logic [1049:0] state,
    input  logic [  31:0] random,
    output logic [1049:0] next
);
  assign next = {state[1017:0], random} ^ {35{random[29:0]}};
endmodule

module wide_tick (
    input  logic [1049:0] state,
    input  logic [ 599:0] options,
    input  logic [  14:0] action,
    output logic [1049:0] next,
    output logic [  11:0] reward,
    output logic          terminated
);
  assign next = {state[1034:0], state[1049:1035] ^ action} ^ {options, 450'b0};
  assign reward = next[11:0];
  assign terminated = next[14:13] == 0;
endmodule

module wide_observe (
    input  logic [1049:0] state,
    output logic [1048:0] obs,
    output logic [ 178:0] info
);
  assign obs  = state[1049:1];
  assign info = state[178:0];
endmodule
