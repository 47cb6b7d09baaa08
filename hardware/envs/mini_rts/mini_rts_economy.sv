// One tick of a side's stock and buildings. A unit is paid for when its making begins.
module mini_rts_economy
  import rts_pkg::*, mini_rts_pkg::*;
(
    /* verilator lint_off UNUSEDSIGNAL */
    input  orders_t orders,
    /* verilator lint_on UNUSEDSIGNAL */
    input  stock_t  stock,
    input  kind_t   training,
    input  units_t  units,
    input  slots_t  deliveries,     // the workers that bring a load
    input  logic    built_on,       // the builder is at work
    output stock_t  next_stock,
    output kind_t   next_training,
    output unit_t   next_base,
    output unit_t   next_barracks,
    output slots_t  hired,          // the slot of a worker that appears now, if any
    output slots_t  trained         // and of a troop
);

  localparam pause_t TRAINING_TICKS = 50, BUILDING_TICKS = 40;
  localparam int LOAD = 5;

  function automatic stock_t cost(kind_t kind);
    return stock_t'(STATS[kind].cost);
  endfunction

  function automatic slots_t reversed(slots_t slots);
    for (int i = 0; i < SLOTS; i++) reversed[i] = slots[SLOTS-1-i];
  endfunction

  function automatic unit_t produced(unit_t maker, logic begins, logic ends);
    produced = maker;
    produced.duty = begins ? BUILD : ends ? IDLE : maker.duty;
    produced.pause = counted_down(begins ? TRAINING_TICKS : maker.pause);
  endfunction

  wire unit_t base = units[BASE_SLOT], barracks = units[BARRACKS_SLOT];
  wire stands = barracks.kind == BARRACKS;
  wire slots_t vacancies = of_kind(units, VACANT) & ('1 << BUILDINGS);
  wire room = vacancies != 0, staffed = of_kind(units, WORKER) != 0;

  // At most one purchase on a tick, and a worker comes first.
  wire hires = orders.worker && base.duty != BUILD && room && stock >= cost(WORKER);
  wire free = !hires && barracks.duty != BUILD;
  wire founds = orders.barracks && free && !stands && staffed && stock >= cost(BARRACKS);
  wire trains = orders.troop != VACANT && free && stands && room && stock >= cost(orders.troop);
  wire kind_t bought = hires ? WORKER : founds ? BARRACKS : trains ? orders.troop : VACANT;

  logic [16:0] total;
  always_comb begin
    total = 0;
    for (int i = 0; i < SLOTS; i++) total += deliveries[i] ? 17'(LOAD) : 0;
    total += 17'(stock) - 17'(cost(bought));
  end
  assign next_stock = total[16] ? '1 : total[15:0];

  // Workers fill the slots from the front and troops from the back, which keeps the unit table in
  // order for a network. With no slot left, a finished unit waits in its building.
  wire base_done = base.duty == BUILD && base.pause <= 1;
  wire barracks_done = barracks.duty == BUILD && barracks.pause <= 1;
  assign hired = base_done ? lowest(vacancies) : 0;
  assign trained = barracks_done && stands ? reversed(lowest(reversed(vacancies & ~hired))) : 0;

  assign next_training = trains ? orders.troop : training;
  assign next_base = produced(base, hires, hired != 0);

  always_comb begin
    next_barracks = barracks;
    if (stands) next_barracks = produced(barracks, trains, trained != 0);
    else if (founds) {next_barracks.duty, next_barracks.pause} = {BUILD, BUILDING_TICKS};
    else if (built_on && barracks_done) next_barracks = recruit(BARRACKS, barracks.at);
    else if (built_on) next_barracks.pause = counted_down(barracks.pause);
  end

endmodule
