#!/bin/sh
# Makes checkpoint.tar, which AWS turns into an image. First source hdk_setup.sh of AWS's kit.
set -eu

fail() {
    printf 'build.sh: %s\n' "$*" >&2
    exit 1
}

[ -n "${HDK_SHELL_DIR:-}" ] ||
    fail "AWS's kit is not set up. In its folder, run: source hdk_setup.sh"
cd "$(dirname "$0")"
project=$(pwd -P)
case $project in
    *[!A-Za-z0-9_./-]*)
        fail "AWS's scripts do not quote paths. Move $project to one of letters, digits and _.-" ;;
esac
[ ! -e checkpoint.tar ] || mv checkpoint.tar previous.tar

logic=cl_fpga_gym
kit=$HDK_SHELL_DIR/build/scripts
tag=$(date +%Y_%m_%d-%H%M%S)
export CL_DIR="$project/$logic"
made=$CL_DIR/build/checkpoints

cd "$CL_DIR/build/scripts"
ln -sf "$kit/build_all.tcl" "$kit/build_level_1_cl.tcl" "$kit/encrypt.tcl" .
"$kit/aws_build_dcp_from_cl.py" --cl $logic --tag "$tag" ||
    fail "AWS's flow failed: see $PWD/$tag.vivado.log. If the design does not fit," \
        "build it with fewer --units or --lanes."

# The kit packs a design that misses timing too, and it would give wrong results.
[ -e "$made/$logic.$tag.post_route.dcp" ] ||
    fail "timing is missed: see $CL_DIR/build/reports/$logic.$tag.post_route_timing.rpt." \
        "Build again with a lower --clock-mhz, or with fewer --units."
mv "$made/$tag.Developer_CL.tar" "$project/checkpoint.tar"
printf 'The checkpoint is ready: %s\n' "$project/checkpoint.tar"
