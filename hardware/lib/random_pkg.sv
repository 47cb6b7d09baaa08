// Random numbers: the generator behind every lane's stream, and draws made from its bits.
//
// The generator is xoshiro128++ (Blackman and Vigna, 2019): 128 bits of state, period
// 2**128 - 1, and only additions, shifts and exclusive ors.
package random_pkg;
  import fixed_pkg::*;

  typedef logic [3:0][31:0] rng_t;

  function automatic logic [31:0] rotate_left(logic [31:0] word, int places);
    return (word << places) | (word >> (32 - places));
  endfunction

  // The 32 random bits that a state yields.
  function automatic logic [31:0] rng_word(logic [31:0] first, logic [31:0] last);
    return rotate_left(first + last, 7) + first;
  endfunction

  // The state that follows it.
  function automatic rng_t rng_advance(rng_t s);
    return {
      rotate_left(s[3] ^ s[1], 11), s[2] ^ s[0] ^ (s[1] << 9), s[1] ^ s[2] ^ s[0], s[0] ^ s[3] ^ s[1]
    };
  endfunction

  // A state from a seed, through six rounds of the Chaskey permutation (Mouha et al., 2014).
  // A permutation gives each seed a state of its own. It maps only zero to zero, so the
  // constant half (the first fraction bits of pi) rules out the one state that never moves.
  function automatic rng_t rng_seed(logic [63:0] seed);
    rng_t v = {64'h243f_6a88_85a3_08d3, seed};
    for (int round = 0; round < 6; round++) begin
      v[0] = v[0] + v[1];
      v[2] = v[2] + v[3];
      v[1] = rotate_left(v[1], 5) ^ v[0];
      v[3] = rotate_left(v[3], 8) ^ v[2];
      v[0] = rotate_left(v[0], 16) + v[3];
      v[2] = v[2] + v[1];
      v[1] = rotate_left(v[1], 7) ^ v[2];
      v[3] = rotate_left(v[3], 13) ^ v[0];
      v[2] = rotate_left(v[2], 16);
    end
    return v;
  endfunction

  // Uniform in [low, high), in the format of the bounds. high - low must fit 32 bits.
  function automatic fixed_t random_uniform(logic [23:0] draw, fixed_t low, fixed_t high);
    return low + fixed_mul(high - low, fixed_t'(draw), 24);
  endfunction

  // One of 0 to count - 1. Each has a probability within 2**-32 of 1 / count, so up to a count
  // of 256 none is off by as much as one part in 2**24.
  function automatic logic [15:0] random_below(logic [31:0] draw, logic [15:0] count);
    return 16'((48'(draw) * 48'(count)) >> 32);
  endfunction

  // What `random_below` leaves of a draw, to make another choice with. Choices that share a draw
  // are together as fair as one choice among all their combinations.
  function automatic logic [31:0] random_rest(logic [31:0] draw, logic [15:0] count);
    return draw * 32'(count);
  endfunction

  // True with exactly the probability `chance`, a number from 0 to 1 with 30 fraction bits.
  // It ignores the draw's two lowest bits, which stay free for other choices.
  function automatic logic random_chance(logic [31:0] draw, fixed_t chance);
    return fixed_t'(draw >> 2) < chance;
  endfunction

endpackage
