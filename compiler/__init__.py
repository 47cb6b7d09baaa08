"""Rules to a netlist, and from there to pipelined Verilog, or through words to SIMD C and JAX.

The compiler knows nothing of envs, and is no part of the public interface.
"""
