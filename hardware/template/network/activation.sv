// A hidden unit's value, from its sum. tanh is a line through each of 32 segments.
module activation
  import network_pkg::*;
(
    input  logic signed [31:0] value,
    input  curve_t             scale,
    output logic        [15:0] result
);

  wire signed [31:0] shifted = value >>> scale.shift;
  wire negative = value[31];
  wire beyond = shifted[30:15] != {16{negative}} || shifted[15:0] == 16'h8000;
  wire [14:0] size = beyond ? '1 : negative ? -shifted[14:0] : shifted[14:0];

  logic [4:0] segment;
  logic [TANH_STEP-1:0] part;
  logic [14:0] tanh, bent;

  assign {segment, part} = size[14] ? '1 : size[13:0];
  assign tanh = TANH_KNOTS[segment] + 15'(21'(TANH_RISES[segment]) * 21'(part) >> TANH_STEP);
  assign bent = scale.kind == TANH ? tanh : scale.kind == RELU && negative ? '0 : size;
  assign result = negative ? -16'(bent) : 16'(bent);

endmodule
