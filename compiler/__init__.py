"""Verilog to a word-level netlist, and from there to SIMD C or to pipelined Verilog.

The compiler knows nothing of envs, and is no part of the public interface.
"""
