"""Real cards, through the device nodes of AMD's XDMA driver (Xilinx/dma_ip_drivers)."""
