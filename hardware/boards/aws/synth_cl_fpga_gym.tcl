# Synthesis. AWS's build_all.tcl sources this by its name, having copied design/ and encrypted it.

source [file join $HDK_SHELL_DIR build scripts synth_cl_header.tcl]
source [file join $scripts_dir settings.tcl]

# One by one, since a package must come before its users.
foreach name $sources {
    read_verilog -sv [list [file join $src_post_enc_dir $name]]
}
synth_design -top $CL -part $DEVICE_TYPE -mode out_of_context -keep_equivalent_registers

source [file join $HDK_SHELL_DIR build scripts synth_cl_footer.tcl]
