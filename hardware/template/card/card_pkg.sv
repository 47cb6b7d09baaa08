// Sizes and types that the card's modules share.
//
// Two packages beside this one are generated: `build_pkg` has the build's parameters (UNITS,
// LANES, BUS_BITS) and `protocol_pkg` has the register map. See docs/card/protocol.md.
package card_pkg;
  import build_pkg::*;
  import lane_pkg::*;
  import protocol_pkg::*;

  function automatic int max(int a, int b);
    return a > b ? a : b;
  endfunction

  function automatic int index_bits(int count);
    return max($clog2(count), 1);
  endfunction

  function automatic int bytes_of(int bits);
    return (bits + 7) / 8;
  endfunction

  // The bytes from one record of a column to the next.
  function automatic int stride_of(int bits);
    return 1 << $clog2(bytes_of(bits));
  endfunction

  localparam int BUS_BYTES = BUS_BITS / 8;
  localparam int TILES = LANES / TILE_LANES;  // each has a command slot
  localparam int ROWS = LANES / UNITS;  // a row is the lanes that enter the units in one clock
  localparam int COLUMN_CLOCKS = 4;  // from asking a column for data to having it

  typedef logic [index_bits(TILES)-1:0] tile_t;
  typedef logic [index_bits(ROWS)-1:0] row_t;

  // Records

  typedef struct packed {
    settings_t   settings;
    logic [31:0] count;     // of lanes, from the first of the slot's tile
  } descriptor_t;

  // The words of its settings that a lane has for itself, on a card that has OWN_WORDS.
  typedef logic [32*max(OWN_WORDS, 1)-1:0] own_t;

  // What a lane shows: its observation and then its infos, if it has any, each in whole bytes.
  typedef logic [8*(bytes_of(OBS_BITS)+(HAS_INFO ? bytes_of(INFO_BITS) : 0))-1:0] sight_t;

  function automatic sight_t sight_of(logic [OBS_BITS-1:0] obs, logic [INFO_BITS-1:0] info);
    return sight_t'({info, (8 * bytes_of(OBS_BITS))'(obs)});
  endfunction

  // An episode's last sight. Where lanes finish in any order, the lane's number follows it.
  typedef logic [$bits(sight_t)+(IS_STAGED ? 32 : 0)-1:0] final_t;

  typedef struct packed {
    flags_t flags;
    logic [PLAYERS-1:0][31:0] reward;
    sight_t sight;
  } result_t;

  localparam int RESULT_BYTES = $bits(result_t) / 8;
  localparam int DESCRIPTOR_STRIDE = max(stride_of($bits(descriptor_t)), MIN_DESCRIPTOR_BYTES);

  // One pass of one row through the units.
  typedef struct packed {
    logic [UNITS-1:0] active;  // the lanes that belong to the command
    logic first;
    logic last;
  } pass_t;

  // The bus

  localparam logic [1:0] AXI_OKAY = 2'b00, AXI_SLVERR = 2'b10;

  function automatic int region_beats(region_t region);
    case (region)
      REGION_DESCRIPTORS: return TILES * (DESCRIPTOR_STRIDE / BUS_BYTES);
      REGION_ACTIONS: return LANES / BUS_BYTES * stride_of(ACTION_BITS);
      REGION_MASK: return LANES / BUS_BYTES;
      REGION_SEEDS: return LANES / BUS_BYTES * 8;
      REGION_LANES: return LANES / BUS_BYTES * stride_of($bits(lane_t));
      REGION_RESULTS: return LANES / BUS_BYTES * RESULT_BYTES;
      REGION_FINALS: return LANES / BUS_BYTES * stride_of($bits(final_t));
      REGION_JOBS: return JOBS * JOB_STRIDE / BUS_BYTES;
      REGION_WEIGHTS: return WEIGHT_BYTES / BUS_BYTES;
      REGION_SCORES: return JOBS * SCORE_STRIDE / BUS_BYTES;
      REGION_BRIEFS: return JOBS * BRIEF_STRIDE / BUS_BYTES;
      REGION_ROUND: return JOBS > 0 ? ROUND_BYTES / BUS_BYTES : 0;
      REGION_OWN: return OWN_WORDS > 0 ? LANES / BUS_BYTES * stride_of($bits(own_t)) : 0;
      REGION_MEMORY: return MEMORY_WORDS > 0 ? LANES / BUS_BYTES * MEMORY_STRIDE : 0;
      default: return 0;
    endcase
  endfunction

  // Whether the bus and the units take turns at it.
  function automatic logic holds_lanes(region_t region);
    return region == REGION_LANES || MEMORY_WORDS > 0 && region == REGION_MEMORY;
  endfunction

  function automatic int most_beats();
    int most = 0;
    for (int i = 0; i < 2 ** $bits(region_t); i++) most = max(most, region_beats(region_t'(i)));
    return most;
  endfunction

  typedef logic [index_bits(most_beats())-1:0] beat_t;  // a bus word's place in its region
  typedef logic [BUS_BITS-1:0] bus_data_t;
  typedef logic [3:0] axi_id_t;

  // An AXI4 address channel.
  typedef struct packed {
    axi_id_t id;
    logic [63:0] addr;
    logic [7:0] len;
    logic [2:0] size;
    logic [1:0] burst;
  } axi_address_t;

  // What a burst's answer says.
  typedef struct packed {
    axi_id_t id;
    logic last;
    logic refused;
  } answer_t;

  typedef struct packed {
    logic valid;
    region_t region;
    beat_t beat;
    logic [BUS_BYTES-1:0] strobe;
    bus_data_t data;
  } bus_write_t;

  // In REGION_RESULTS `beat` counts from the start of `tile`. Elsewhere `tile` is zero.
  typedef struct packed {
    logic valid;
    region_t region;
    tile_t tile;
    beat_t beat;
  } bus_read_t;

endpackage
