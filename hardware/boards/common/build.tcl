# Makes fpga_top.bit: vivado -mode batch -source build.tcl
#
# On failure there is no bitstream, and failure.txt says why.

cd [file dirname [file normalize [info script]]]
source settings.tcl
file delete failure.txt
if {[file exists fpga_top.bit]} {
    file rename -force fpga_top.bit previous.bit
}

proc fail {reason} {
    set file [open failure.txt w]
    puts $file $reason
    close $file
    puts stderr "ERROR: $reason"
    exit 1
}

proc add_ip {kind name settings} {
    create_ip -vendor xilinx.com -library ip -name $kind -module_name $name
    set properties {}
    foreach {key value} $settings {
        lappend properties CONFIG.$key $value
    }
    set_property -dict $properties [get_ips $name]
    generate_target all [get_ips $name]
}

proc complete {run} {
    launch_runs $run -jobs 4
    # Some versions raise an error for a run that failed, and others do not.
    catch {wait_on_run $run}
    if {[get_property PROGRESS [get_runs $run]] ne "100%"} {
        fail "Vivado's run $run failed: see vivado/fpga_top.runs/$run/runme.log.\
              If the design does not fit, build it with fewer --units or --lanes."
    }
}

# What to try for a path that misses its setup time by that many nanoseconds.
proc advice {path miss} {
    set ends [list [get_property STARTPOINT_PIN $path] [get_property ENDPOINT_PIN $path]]
    if {[lsearch $ends shell/clocked/card/*] >= 0} {
        set reachable [expr {int(0.97 * 1000 / (1000.0 / $::clock_mhz + $miss))}]
        return "The path is in the env's pipeline, at $::clock_mhz MHz.\
                Build again with --clock-mhz $reachable, or with fewer --units."
    }
    set remedy [expr {$::has_slow_link ? "--slow-link, or with fewer --units" : "fewer --units"}]
    return "The path is in the PCIe circuit, and not in the env's pipeline.\
            Build again with $remedy."
}

proc require_timing {kind} {
    set path [get_timing_paths -$kind -max_paths 1]
    set miss [expr {-[get_property SLACK $path]}]
    if {$miss > 0} {
        set next "Build again with fewer --units."
        if {$kind eq "setup"} {set next [advice $path $miss]}
        fail "$kind timing is missed by $miss ns on the clock [get_property ENDPOINT_CLOCK $path]:\
              see timing.rpt. $next"
    }
}

create_project -force -part $part fpga_top vivado
set_property XPM_LIBRARIES {XPM_CDC XPM_FIFO XPM_MEMORY} [current_project]
add_files $sources
set_property top fpga_top [get_filesets sources_1]
add_files -fileset constrs_1 $constraints
if {"board/early.xdc" in $constraints} {
    set_property -dict {PROCESSING_ORDER EARLY USED_IN_SYNTHESIS false} [get_files early.xdc]
}

add_ip xdma xdma_0 $xdma
if {[llength $clock_wizard]} {
    add_ip clk_wiz pipeline_clock $clock_wizard
}

complete synth_1
set_property STEPS.PHYS_OPT_DESIGN.IS_ENABLED true [get_runs impl_1]
complete impl_1

open_run impl_1
report_utilization -file utilization.rpt
report_timing_summary -file timing.rpt
require_timing setup
require_timing hold
write_bitstream -force fpga_top.bit
