"""Checks the F2 project against AWS's own kit, of which it only reads a few files.

git clone --depth 1 --branch f2 https://github.com/aws/aws-fpga ../aws-fpga
pytest tests/f2/full_kit.py --aws-kit=../aws-fpga
"""

import json
import re
import subprocess

import pytest
from f2 import benches, project

from fpga_gym_compiler.front.yosys import read_command, run_yosys
from fpga_gym_core.registry import registry
from fpga_gym_fpga.project import aws
from fpga_gym_fpga.project.board import BOARDS, load_board
from fpga_gym_fpga.rtl import Build

SHELL = "hdk/common/shell_stable"
OURS = BOARDS / "aws"


@pytest.fixture(scope="module")
def read(request):
    """Through git, so that a bare clone will do."""
    if not (clone := request.config.getoption("--aws-kit")):
        pytest.fail("give --aws-kit the path of a clone of github.com/aws/aws-fpga", pytrace=False)
    git = ["git", "-C", clone, "show"]
    return lambda path: subprocess.check_output([*git, f"HEAD:{path}"], text=True, errors="replace")


@pytest.fixture(scope="module")
def kit(read, tmp_path_factory):
    """A folder like the stand-in, with the real ports of the shell and of `sh_ddr`."""
    folder = tmp_path_factory.mktemp("kit")
    (folder / "cl_ports.vh").write_text(read(f"{SHELL}/design/interfaces/cl_ports.vh"))
    stub = read(f"{SHELL}/design/sh_ddr/sh_ddr.stub.sv")
    waivers = "".join(f"/* verilator lint_off {name} */\n" for name in ("UNUSED", "UNDRIVEN"))
    (folder / "sh_ddr.sv").write_text(waivers + stub)
    return folder


@pytest.fixture(scope="module", params=[250, 200])
def written(request, tmp_path_factory):
    design, build = registry().envs["CartPole-v1"].env.design, Build(bus_bits=512, network=(2,))
    return project.written(design, build, tmp_path_factory.mktemp("project"), request.param)


def ports(folder, scratch):
    """The direction and the width of each port in the folder's list, by Yosys."""
    scratch.mkdir()
    text = (folder / "cl_ports.vh").read_text()
    (scratch / "ports.sv").write_text(f"module ports (\n{text}\n);\nendmodule\n")
    read = read_command(scratch, [scratch / "ports.sv"], ["ports"], {}, [])
    run_yosys([read, "write_json ports.json"], scratch)
    found = json.loads((scratch / "ports.json").read_text())["modules"]["ports"]["ports"]
    return {(name, port["direction"], len(port["bits"])) for name, port in found.items()}


def test_the_wrapper_elaborates_and_drives_every_output(written, kit):
    assert project.lint(written, kit) == ""


def test_the_stand_ins_ports_are_real(kit, tmp_path):
    assert ports(project.STAND_IN, tmp_path / "ours") < ports(kit, tmp_path / "real")


def test_the_benches_pass_with_the_real_ports(kit, tmp_path):
    benches.run(benches.built(tmp_path, kit), benches.QUICK)


def test_no_name_of_ours_is_taken_by_the_kits_library(written, read):
    def names(text):
        return set(re.findall(r"(?m)^\s*(?:module|package|interface)\s+(\w+)", text))

    header = read(f"{SHELL}/build/scripts/synth_cl_header.tcl")
    paths = re.findall(r"\$\{HDK_SHELL_DESIGN_DIR\}/(\S+)", header)
    paths = [f"{SHELL}/design/{path}".replace("shell_stable/design/../../", "") for path in paths]
    theirs = names("".join(map(read, paths)))
    assert "flop_fifo" in theirs
    assert not theirs & names("".join(path.read_text() for path in project.sources(written)))


def test_our_scripts_use_the_names_that_the_kits_do(read):
    def script(name):
        return read(f"{SHELL}/build/scripts/{name}")

    flow, runner = script("build_all.tcl"), script("aws_build_dcp_from_cl.py")
    synthesis = (OURS / f"synth_{aws.TOP}.tcl").read_text()
    for variable in set(re.findall(r"\$(\w+)", synthesis)) - {"name", "sources"}:
        assert re.search(rf"set {variable}\s", flow), variable
    linked = re.findall(r'"\$kit/([\w.]+)"', (OURS / "build.sh").read_text())
    for name in [*linked, *re.findall(r"synth_cl_\w+er\.tcl", synthesis)]:
        assert script(name)
    assert f'DEVICE_TYPE "{load_board("f2").part}"' in flow
    assert "synth_${CL}.tcl" in flow
    assert "*.{v,sv,vh," in script("encrypt.tcl")
    assert "${SHELL_MODE}_cl_pnr_user.xdc" in script("build_level_1_cl.tcl")
    for text in ('"--cl"', '"--tag"', '"small_shell"', ".post_route.dcp", ".Developer_CL.tar"):
        assert text in runner
