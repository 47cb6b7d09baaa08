// What the host sees behind BAR4. plugins/fpga/f2/window.py is the other side.
package window_pkg;
  localparam int BEAT_BYTES = 64;
  localparam int WINDOW_BEATS = 256;  // as many as one burst can have

  typedef logic [8*BEAT_BYTES-1:0] data_t;
  typedef logic [BEAT_BYTES-1:0] strobe_t;
  typedef logic [$clog2(WINDOW_BEATS)-1:0] window_beat_t;

  // A beat of the BAR. The one after the window takes the order, and gives the receipt.
  typedef struct packed {
    logic is_control;
    window_beat_t beat;
  } place_t;

  localparam place_t CONTROL = '{is_control: 1'b1, beat: '0};

  // A byte of the window. A byte of the card's memory passes through the one at its low bits.
  typedef struct packed {
    window_beat_t beat;
    logic [$clog2(BEAT_BYTES)-1:0] lane;
  } offset_t;

  // Asks to move the bytes from `address` to `last`. A new tag starts it, so that is written last.
  typedef struct packed {
    logic [7:0] tag;
    logic to_card;
    offset_t last;
    logic [40:0] address;
  } order_t;

  // What has become of the latest order.
  typedef struct packed {
    logic refused;
    logic pending;
    logic [7:0] tag;
  } receipt_t;

endpackage
