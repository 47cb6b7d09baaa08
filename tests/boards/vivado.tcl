# Stands in for `vivado ... -source SCRIPT`. It adds each call to the file $env(CALLS), a line of
# tab-separated words, and reads constraints as Vivado would. Any other command is an error.
# $env(ANSWERS) overrides what the queries below return.

set answers [dict merge {
    synth_1 100% impl_1 100% -setup 0.1 -hold 0.02 cables cable/A devices xc7a200t_0
    STARTPOINT_PIN shell/clocked/card/a/C ENDPOINT_PIN shell/clocked/card/b/D ENDPOINT_CLOCK userclk2
    PROGRAM.HW_CFGMEM_BITFILE bridge.bit
} $env(ANSWERS)]
set calls [open $env(CALLS) a]
fconfigure $calls -buffering line -encoding utf-8

proc record {args} {
    puts $::calls [join $args \t]
}

foreach name {
    create_project create_ip generate_target launch_runs wait_on_run open_run report_utilization
    report_timing_summary create_clock set_false_path open_hw_manager connect_hw_server
    open_hw_target program_hw_devices close_hw_manager write_cfgmem create_hw_bitstream
    refresh_hw_device program_hw_cfgmem boot_hw_device
} {
    interp alias {} $name {} record $name
}
foreach name {get_ips get_runs get_filesets get_files get_ports get_cells get_cfgmem_parts} {
    proc $name {args} {lindex $args end}
}
proc current_project {} {return project}
proc current_design {} {return design}
proc get_timing_paths {kind args} {return $kind}
proc get_property {name object} {
    dict get $::answers [expr {$name in {SLACK PROGRESS} ? $object : $name}]
}
proc create_hw_cfgmem {args} {
    record create_hw_cfgmem {*}$args
    return flash
}
proc get_hw_targets {_ pattern} {lsearch -all -inline [dict get $::answers cables] $pattern}
proc get_hw_devices {_ pattern} {lsearch -all -inline [dict get $::answers devices] $pattern}

proc set_property {name value object} {
    foreach {name value} [expr {$name eq "-dict" ? $value : [list $name $value]}] {
        record set_property $object $name $value
    }
}

proc add_files {args} {
    foreach path [lindex $args end] {
        record add_files $path [file size $path]
        if {[string match *.xdc $path]} {source $path}
    }
}

proc write_bitstream {_ path} {
    close [open $path w]
}

source [lindex $argv end]
