"""The Verilog of fpga-gym: the template, the library and the built-in env cores."""
