// `lane` for rules in segments: one pass of one lane, which tries one segment. The compiler
// pipelines this module into `compute_single`.
//
// A pass counts only if every word that it loaded came from the address that it computes. If not,
// it asks for the missing words and changes nothing, and the next pass tries the segment again. An
// address depends only on earlier loads, so each try gets at least one more of them right.
module staged_lane
  import lane_pkg::*;
  import plan_pkg::*;
  import staged_pkg::*;
(
    input  settings_t                     settings,
    input  op_t                           op,
    input  logic      [  ACTION_BITS-1:0] action,
    input  logic      [             63:0] seed,        // at the BEGINNING
    input  progress_t                     now,
    input  loaded_t                       answer,      // to the last pass's errand
    output progress_t                     next,
    output errand_t                       errand,
    output logic                          is_final,    // `obs` and `info` end an episode
    output logic                          is_done,     // all that follow are the results
    output logic      [PLAYERS-1:0][31:0] reward,
    output logic                          terminated,
    output logic                          truncated,
    output logic      [     OBS_BITS-1:0] obs,
    output logic      [    INFO_BITS-1:0] info
);

  typedef struct packed {
    logic [HELD-1:0][31:0] held;
    logic [LOADS-1:0][31:0] addresses;
    store_t [STORES-1:0] stores;
    logic again;
  } effect_t;

  function automatic address_t inside_memory(logic [31:0] address);
    return address < LAST_WORD ? address_t'(address) : address_t'(LAST_WORD);
  endfunction

  // Each of the rules' modules computes its segment of this number, and the phase picks one.

  wire [15:0] segment = now.segment;
  wire lane_t lane = now.lane;
  wire tally_t tally = now.tally;

  logic [HELD-1:0][31:0] held;
  logic [$bits(now.held)-1:0] held_next;
  loaded_t loaded;
  effect_t of_tick, of_reset, of_observe, effect;
  lane_t seeded, ticked, restarted;
  tally_t tally_next;
  plan_t plan;

  for (genvar i = 0; i < LOADS; i++) assign loaded[i] = now.asked[i] ? answer[i] : now.loaded[i];

  for (genvar i = 0; i < HELD; i++) begin : g_held
    localparam int LOW = HELD_STARTS[i], BITS = HELD_STARTS[i+1] - LOW;

    assign held[i] = 32'(now.held[LOW+:BITS]);
    assign held_next[LOW+:BITS] = effect.held[i][BITS-1:0];
  end

  `define EFFECT(it) \
    .held_next(it.held), .addresses(it.addresses), .stores(it.stores), .again(it.again)

  lane_seed reseed (.enable(op == OP_SEED), .lane_next(seeded), .*);
  lane_tick tick (.enable(1'b1), .lane_next(ticked), `EFFECT(of_tick), .*);
  lane_reset reset (.enable(1'b1), .lane_next(restarted), `EFFECT(of_reset), .*);
  lane_observe observe (`EFFECT(of_observe), .*);

  always_comb begin
    {plan, effect} = {observe_plan(segment), of_observe};
    if (now.phase == TICKING) {plan, effect} = {tick_plan(segment), of_tick};
    if (now.phase == RESETTING) {plan, effect} = {reset_plan(segment), of_reset};
    if (now.phase == BEGINNING || now.phase == CLEARING) {plan, effect.stores} = '0;
    if (now.phase == CLEARING) begin
      for (int i = 0; i < STORES; i++) begin
        effect.stores[i] = '{address: 32'(segment) * STORES + i, mask: '1, value: '0};
      end
      if (segment < 16'(LAST_WORD / STORES)) {plan.if_again, plan.otherwise} = {2{segment + 1'b1}};
    end
  end

  // The memory

  address_t [LOADS-1:0] addresses;
  logic [LOADS-1:0] missing;

  wire counts = missing == 0;

  for (genvar i = 0; i < LOADS; i++) begin : g_load
    assign addresses[i] = inside_memory(effect.addresses[i]);
    assign missing[i] = i < plan.loads && (now.asked == 0 || addresses[i] != now.addresses[i]);
    assign errand.wanted[i] = missing[i];
    assign errand.loads[i] = addresses[i];
  end

  for (genvar i = 0; i < STORES; i++) begin : g_store
    wire store_t store = effect.stores[i];

    assign errand.wanted[LOADS+i] = counts && store.mask != 0;
    assign errand.stores[i] = '{store.value, store.mask, inside_memory(store.address)};
  end

  // What comes next

  wire [15:0] following = effect.again ? plan.if_again : plan.otherwise;
  wire ends_phase = counts && following == 0;
  wire steps = op == OP_STEP || op == OP_STEP_THEN_RESET;

  always_comb begin
    next = now;
    {next.asked, next.addresses, next.loaded} = {missing, addresses, loaded};
    if (counts) {next.segment, next.held} = {following, held_next};
    if (ends_phase) begin
      next.phase = SHOWING;
      if (now.phase == BEGINNING) begin
        {next.lane, next.tally, next.ticks} = {seeded, tally_t'(0), 16'd1};
        if (op == OP_SEED) next.phase = CLEARING;
        if (steps) next.phase = lane.ended ? RESETTING : TICKING;
        if (op == OP_RESET) next.phase = RESETTING;
      end
      if (now.phase == TICKING) begin
        {next.lane, next.tally, next.ticks} = {ticked, tally_next, now.ticks + 1'b1};
        // OP_STEP leaves a lane that ends now for the next command to reset.
        if (ticked.ended && op == OP_STEP_THEN_RESET) next.phase = SHOWING_FINAL;
        if (!ticked.ended && now.ticks != 16'(settings.frame_skip)) next.phase = TICKING;
      end
      if (now.phase == SHOWING_FINAL) next.phase = RESETTING;
      if (now.phase == RESETTING) next.lane = restarted;
    end
  end

  // The results

  logic [PLAYERS-1:0][31:0] earned;
  logic [31:0] alarm;

  lane_report report (.reward(earned), .*);
  lane_fault faulty (.*);

  assign reward = alarm != 0 ? {PLAYERS{alarm}} : earned;
  assign is_final = ends_phase && now.phase == SHOWING_FINAL;
  assign is_done = ends_phase && now.phase == SHOWING;

endmodule
