"""The `cpu` device: an env's Verilog as SIMD code, with one lane in each vector element."""
