"""The built-in envs: a folder each, holding the Verilog and the class that describes it."""
