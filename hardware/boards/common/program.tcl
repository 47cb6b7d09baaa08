# Loads fpga_top.bit over JTAG. Run program.sh, which takes the card off the PCIe bus first.
#
# With several cables, FPGA_GYM_CABLE is a part of the name of the one to use.

cd [file dirname [file normalize [info script]]]
source settings.tcl

proc only {things what} {
    if {[llength $things] != 1} {
        puts stderr "ERROR: expected one $what, and found [llength $things]: $things"
        exit 1
    }
    return $things
}

set cable [expr {[info exists env(FPGA_GYM_CABLE)] ? $env(FPGA_GYM_CABLE) : ""}]

open_hw_manager
connect_hw_server
open_hw_target [only [get_hw_targets -quiet *$cable*] "JTAG cable (FPGA_GYM_CABLE chooses)"]
set device [only [get_hw_devices -quiet $die*] "$die on the cable"]
set_property PROGRAM.FILE fpga_top.bit $device
program_hw_devices $device
close_hw_manager
