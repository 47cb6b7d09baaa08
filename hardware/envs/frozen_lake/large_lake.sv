// Ahead of frozen_lake.sv, this makes a design for lakes of up to 64 by 64 tiles.

`define LAKE(part) large_lake_``part
`define LAKE_SIDE 64
