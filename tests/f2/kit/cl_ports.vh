// Stands in for the kit's list, with only the ports that we use. full_kit.py compares the two.
input clk_main_a0, rst_main_n,
output [31:0] cl_sh_id0, cl_sh_id1,

input [15:0] sh_cl_dma_pcis_awid, sh_cl_dma_pcis_arid,
input [63:0] sh_cl_dma_pcis_awaddr, sh_cl_dma_pcis_araddr, sh_cl_dma_pcis_wstrb,
input [7:0] sh_cl_dma_pcis_awlen, sh_cl_dma_pcis_arlen,
input [511:0] sh_cl_dma_pcis_wdata,
input sh_cl_dma_pcis_awvalid, sh_cl_dma_pcis_wvalid, sh_cl_dma_pcis_arvalid,
input sh_cl_dma_pcis_bready, sh_cl_dma_pcis_rready,
output [15:0] cl_sh_dma_pcis_bid, cl_sh_dma_pcis_rid,
output [1:0] cl_sh_dma_pcis_bresp, cl_sh_dma_pcis_rresp,
output [511:0] cl_sh_dma_pcis_rdata,
output cl_sh_dma_pcis_awready, cl_sh_dma_pcis_wready, cl_sh_dma_pcis_arready,
output cl_sh_dma_pcis_bvalid, cl_sh_dma_pcis_rvalid, cl_sh_dma_pcis_rlast,

input [31:0] ocl_cl_awaddr, ocl_cl_araddr, ocl_cl_wdata,
input [3:0] ocl_cl_wstrb,
input ocl_cl_awvalid, ocl_cl_wvalid, ocl_cl_arvalid, ocl_cl_bready, ocl_cl_rready,
output [31:0] cl_ocl_rdata,
output [1:0] cl_ocl_bresp, cl_ocl_rresp,
output cl_ocl_awready, cl_ocl_wready, cl_ocl_arready, cl_ocl_bvalid, cl_ocl_rvalid
