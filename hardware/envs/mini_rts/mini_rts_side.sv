// One tick of one side: it looks, decides, acts, and suffers what the other side deals.
module mini_rts_side
  import rts_pkg::*, mini_rts_pkg::*;
(
    input  side_t                  side,
    input  units_t                 foes,
    input  distances_t             distances,
    input  mind_t                  mind,
    input  logic                   decides,
    input  logic       [      3:0] action,
    input  blow_t      [SLOTS-1:0] suffered,
    output blow_t      [SLOTS-1:0] dealt,
    output side_t                  next
);

  wire units_t units = side.units;
  wire place_t base = units[BASE_SLOT].at, site = units[BARRACKS_SLOT].at;

  // Looking.
  sighting_t [SLOTS-1:0] targets, by_anyone, from_home;
  mark_t [SLOTS-1:0] marks;

  for (genvar i = 0; i < SLOTS; i++) begin : g_look
    rts_targeting #(.BUILDINGS(BUILDINGS)) targeting (
        .distances(distances[i]),
        .foes(~of_kind(foes, VACANT)),
        .sight(distance_t'(STATS[units[i].kind].sight)),
        .target(targets[i])
    );
    assign by_anyone[i] = units[i].kind == VACANT ? NOBODY : targets[i];
    assign from_home[i] = i < BUILDINGS || units[i].kind == WORKER ? by_anyone[i] : NOBODY;
    // This flips the place, and keeps the fields in one word on a CPU.
    assign marks[i] = {STATS[foes[i].kind].defence, EDGE, EDGE} - mark_t'(foes[i].at);
  end

  wire sighting_t contact = best(by_anyone, 0, SLOTS), intruder = best(from_home, 0, SLOTS);

  // Deciding.
  orders_t fresh;
  mini_rts_orders decide (
      .mind, .action, .units, .contact(!contact.nobody), .intruder(!intruder.nobody), .orders(fresh)
  );
  wire orders_t orders = decides ? fresh : side.orders;

  // Acting.
  wire unbuilt = units[BARRACKS_SLOT].kind == VACANT && units[BARRACKS_SLOT].duty == BUILD;
  wire slots_t builder = unbuilt ? lowest(of_kind(units, WORKER)) : 0;
  units_t acted;
  slots_t deliveries, labouring, hired, trained;

  assign {dealt[BUILDINGS-1:0], deliveries[BUILDINGS-1:0], labouring[BUILDINGS-1:0]} = 0;

  for (genvar i = BUILDINGS; i < SLOTS; i++) begin : g_act
    mini_rts_unit act (
        .unit(units[i]), .order(orders.duty), .target(targets[i]), .contact, .intruder,
        .foes(marks), .builder(builder[i]), .base, .site, .resource(side.resource),
        .next(acted[i]), .blow(dealt[i]), .delivers(deliveries[i]), .labours(labouring[i])
    );
  end

  mini_rts_economy economy (
      .orders, .stock(side.stock), .training(side.training), .units, .deliveries,
      .built_on((labouring & builder) != 0), .next_stock(next.stock),
      .next_training(next.training), .next_base(acted[BASE_SLOT]),
      .next_barracks(acted[BARRACKS_SLOT]), .hired, .trained
  );

  // Suffering.
  health_t [SLOTS-1:0] health, left;
  rts_combat combat (.blows(suffered), .health, .left);

  for (genvar i = 0; i < SLOTS; i++) begin : g_suffer
    assign health[i] = acted[i].health;
    always_comb begin
      next.units[i] = acted[i];
      next.units[i].health = left[i];
      if (i >= BUILDINGS) begin
        if (left[i] == 0) next.units[i] = 0;
        if (hired[i]) next.units[i] = recruit(WORKER, base);
        if (trained[i]) next.units[i] = recruit(side.training, site);
      end else if (left[i] == 0 && units[i].kind != VACANT) begin
        next.units[i] = recruit(VACANT, units[i].at);  // and what it was making is lost
      end
    end
  end

  assign next.orders = orders;
  assign next.resource = side.resource;

endmodule
