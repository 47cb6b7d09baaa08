#!/bin/sh
# Programs the card over JTAG, and has Linux find it again. It lasts until the power is cut.
#
# Run it as the user who has Vivado on the PATH: it calls sudo where it must.
set -eu
cd "$(dirname "$0")"
sys=${FPGA_GYM_SYSFS:-/sys}
devices=$sys/bus/pci/devices

fail() {
    echo "program.sh: $*" >&2
    exit 1
}

trigger() {
    if [ -w "$1" ]; then echo 1 >"$1"; else echo 1 | sudo tee "$1" >/dev/null; fi
}

[ $# = 1 ] || fail "give the card's address from \`lspci -D\`, such as 0000:01:00.0," \
    "or 'absent' if it is not listed"
[ "$1" = absent ] || [ -e "$devices/$1/remove" ] || fail "there is no PCI device $1"
[ -f fpga_top.bit ] || fail "there is no fpga_top.bit. Run: vivado -mode batch -source build.tcl"
command -v vivado >/dev/null || fail "vivado is not on the PATH"
# The driver frees a card's memory on removal, even while its nodes are open.
[ "$(cat "$sys/module/xdma/refcnt" 2>/dev/null || echo 0)" = 0 ] ||
    fail "an XDMA card is in use. \`sudo fuser -v /dev/xdma*\` says by whom."

# A card that drops off the bus unannounced can crash the host.
if [ "$1" != absent ]; then
    for function in "$devices/${1%.*}".*; do trigger "$function/remove"; done
fi
programmed=yes
vivado -mode batch -nolog -nojournal -source program.tcl || programmed=no
sleep 1 # for the link to train
trigger "$sys/bus/pci/rescan"

[ $programmed = yes ] || fail "Vivado could not program the card. Check the JTAG cable."
echo "Programmed. Now run: fpga-gym doctor"
echo "If that finds no card, reboot without cutting the power."
