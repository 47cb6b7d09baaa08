# The board's lanes are not in the order that the XDMA core assumes. Vivado keeps the first place
# that a transceiver is given, so this file is read before the core's own constraints.

set_property LOC GTPE2_CHANNEL_X0Y6 \
    [get_cells -hierarchical -regexp {.*pipe_lane\[0\].*gtpe2_channel_i}]
set_property LOC GTPE2_CHANNEL_X0Y4 \
    [get_cells -hierarchical -regexp {.*pipe_lane\[1\].*gtpe2_channel_i}]
set_property LOC GTPE2_CHANNEL_X0Y5 \
    [get_cells -hierarchical -regexp {.*pipe_lane\[2\].*gtpe2_channel_i}]
set_property LOC GTPE2_CHANNEL_X0Y7 \
    [get_cells -hierarchical -regexp {.*pipe_lane\[3\].*gtpe2_channel_i}]

set_property PACKAGE_PIN B10 [get_ports {pci_exp_rxp[0]}]
set_property PACKAGE_PIN B6 [get_ports {pci_exp_txp[0]}]
set_property PACKAGE_PIN B8 [get_ports {pci_exp_rxp[1]}]
set_property PACKAGE_PIN B4 [get_ports {pci_exp_txp[1]}]
set_property PACKAGE_PIN D11 [get_ports {pci_exp_rxp[2]}]
set_property PACKAGE_PIN D5 [get_ports {pci_exp_txp[2]}]
set_property PACKAGE_PIN D9 [get_ports {pci_exp_rxp[3]}]
set_property PACKAGE_PIN D7 [get_ports {pci_exp_txp[3]}]
