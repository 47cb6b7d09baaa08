// Blackjack (Sutton and Barto, example 5.1), from an endless deck.
//
// One tick plays out the dealer's whole hand. Hardware has no open-ended loop, so it deals as
// many cards as any hand can need, and each counts only if the dealer still must draw.

/* verilator lint_off DECLFILENAME */

package blackjack_pkg;
  import random_pkg::*;

  typedef logic [3:0] card_t;  // 1 for an ace, up to 10

  typedef struct packed {
    logic has_ace;
    logic [4:0] hard;  // the sum with every ace as 1
  } hand_t;

  typedef struct packed {
    card_t hidden_card;
    card_t shown_card;
    logic  is_natural;  // the player holds an ace and a ten, and nothing else
    hand_t player;
  } state_t;

  typedef struct packed {
    logic natural;
    logic sab;
  } options_t;

  function automatic card_t random_card(logic [31:0] draw);
    logic [3:0] rank = 4'(random_below(draw, 13));  // from the ace, 0, to the king
    return (rank < 9 ? rank : 4'd9) + 4'd1;
  endfunction

  // Two cards have 169 combinations, few enough to share a draw.
  function automatic card_t [1:0] random_pair(logic [31:0] draw);
    return {random_card(random_rest(draw, 13)), random_card(draw)};
  endfunction

  function automatic hand_t with_card(hand_t hand, card_t card);
    return '{has_ace: hand.has_ace || card == 1, hard: hand.hard + 5'(card)};
  endfunction

  function automatic hand_t hand_of(card_t first, card_t second);
    return with_card(with_card('0, first), second);
  endfunction

  function automatic logic has_usable_ace(hand_t hand);
    return hand.has_ace && hand.hard < 12;
  endfunction

  function automatic logic [4:0] total(hand_t hand);
    return hand.hard + (has_usable_ace(hand) ? 5'd10 : 5'd0);
  endfunction

endpackage

module blackjack_reset
  import blackjack_pkg::*;
(
    input  logic   [1:0][31:0] random,
    output state_t             next
);

  card_t [1:0] cards;

  always_comb begin
    {next.hidden_card, next.shown_card} = random_pair(random[0]);
    cards = random_pair(random[1]);
    next.player = hand_of(cards[0], cards[1]);
    next.is_natural = total(next.player) == 21;
  end

endmodule

module blackjack_tick
  import blackjack_pkg::*;
#(
    // The longest hand: two aces, then four aces, a six and five more aces.
    localparam int MAX_DRAWS = 10
) (
    input  state_t                              state,
    input  options_t                            options,
    input  logic                                action,     // 0 sticks, 1 hits
    input  logic        [MAX_DRAWS/2-1:0][31:0] random,
    output state_t                              next,
    output logic signed [            2:0]       reward,     // in halves
    output logic                                terminated
);

  localparam logic signed [2:0] LOSS = -2, DRAW = 0, WIN = 2, BONUS_WIN = 3;

  card_t [MAX_DRAWS-1:0] cards;
  hand_t dealt;
  logic [4:0] dealer_total;
  logic dealer_is_natural;

  always_comb begin
    for (int i = 0; i < MAX_DRAWS / 2; i++) cards[2*i+:2] = random_pair(random[i]);

    // The running sum takes every card, so it need not wait to learn where the dealer stops.
    dealt = hand_of(state.shown_card, state.hidden_card);
    dealer_total = total(dealt);
    dealer_is_natural = dealer_total == 21;
    for (int i = 0; i < MAX_DRAWS; i++) begin
      dealt = with_card(dealt, cards[i]);
      if (dealer_total < 17) dealer_total = total(dealt);
    end
  end

  always_comb begin
    next = state;
    if (action) begin
      next.player = with_card(state.player, cards[0]);
      next.is_natural = 0;
      terminated = next.player.hard > 21;
      reward = terminated ? LOSS : DRAW;
    end else begin
      terminated = 1;
      if (dealer_total > 21 || total(state.player) > dealer_total) reward = WIN;
      else reward = total(state.player) == dealer_total ? DRAW : LOSS;

      if (state.is_natural && options.sab && !dealer_is_natural) reward = WIN;
      if (state.is_natural && !options.sab && options.natural && reward == WIN) reward = BONUS_WIN;
    end
  end

endmodule

module blackjack_observe
  import blackjack_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t       state,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic   [9:0] obs
);

  assign obs = {total(state.player), state.shown_card, has_usable_ace(state.player)};

endmodule
