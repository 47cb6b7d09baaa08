// Each player's unit table: its own units, its resource, and the foes that it sees.
module mini_rts_observe
  import rts_pkg::*, mini_rts_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  state_t                               state,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic [SIDES-1:0][2*SLOTS:0][4:0][8:0] obs,
    output logic [SIDES-1:0]                     info
);

  typedef logic [4:0][8:0] row_t;

  function automatic row_t row(kind_t kind, place_t at, health_t health, duty_t duty);
    return {9'(duty), health, 9'(at.y), 9'(at.x), 9'(kind)};
  endfunction

  distances_t [SIDES-1:0] distances;

  rts_distances measure (
      .places({places_of(state.sides[1].units), places_of(state.sides[0].units)}), .distances
  );

  for (genvar us = 0; us < SIDES; us++) begin : g_side
    wire units_t units = state.sides[us].units, foes = state.sides[1-us].units;
    wire stock_t stock = state.sides[us].stock;
    row_t [SLOTS-1:0] ours, theirs, shown;
    slots_t seen;

    // The fog: a foe is seen if it is in the sight of any unit.
    always_comb begin
      seen = 0;
      for (int i = 0; i < SLOTS; i++) begin
        automatic distance_t sight = distance_t'(STATS[units[i].kind].sight);
        for (int j = 0; j < SLOTS; j++) begin
          seen[j] |= (units[i].kind != VACANT) & (distances[us][i][j] <= sight);
        end
      end
      seen &= ~of_kind(foes, VACANT);
    end

    for (genvar i = 0; i < SLOTS; i++) begin : g_unit
      assign ours[i] = row(units[i].kind, units[i].at, units[i].health, units[i].duty);
      assign theirs[i] = row(foes[i].kind, flipped(foes[i].at), foes[i].health, IDLE);
    end

    // The foes in sight close ranks, since a gap would tell of one that is hidden.
    always_comb begin
      shown = 0;
      for (int i = SLOTS - 1; i >= BUILDINGS; i--) begin
        if (seen[i]) shown[SLOTS-1:BUILDINGS] = {shown[SLOTS-2:BUILDINGS], theirs[i]};
      end
      for (int i = 0; i < BUILDINGS; i++) shown[i] = seen[i] ? theirs[i] : 0;
    end

    // A resource cannot be hurt, so its row has the side's stock in place of health.
    wire health_t capped = stock > stock_t'(health_t'('1)) ? '1 : health_t'(stock);
    assign obs[us] = {shown, row(RESOURCE, state.sides[us].resource, capped, IDLE), ours};
    assign info[us] = state.opening != 0;
  end

endmodule
