// The divers' part of a tick. There are only two, so a plain loop over structs is cheapest.
module seaquest_divers
  import seaquest_pkg::*;
(
    input  diver_t      [ 1:0] divers,
    input  logic               arrives,
    input  entry_t             entry,
    input  place_t             player,
    input  logic signed [31:0] aboard,
    output diver_t      [ 1:0] next,
    output logic        [ 1:0] rescued
);

  localparam logic [2:0] PAUSE = 5;

  diver_t newcomer;
  logic moves, met;

  assign newcomer = '{present: 1, pause: PAUSE, pose: entering(entry)};

  always_comb begin
    next = arrives ? {divers[0], newcomer} : divers;
    rescued = 0;
    for (int i = 0; i < 2; i++) begin
      moves = next[i].pause == 0;
      next[i].pause = moves ? PAUSE : next[i].pause - 1;

      // A diver is picked up in the cell that it leaves or in the one that it enters.
      met = next[i].pose.at == player;
      if (moves) next[i].pose = advanced(next[i].pose);
      met |= next[i].pose.at == player;

      if (next[i].present && met && aboard + int'(rescued) < FULL_LOAD) begin
        next[i].present = 0;
        rescued++;
      end
      if (next[i].pose.at.x > RIGHT_EDGE) next[i].present = 0;
    end
  end

endmodule
