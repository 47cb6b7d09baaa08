"""The project of `--board f2`, as far as it can be checked without Vivado or AWS's kit."""

import json
import os
import re
import subprocess

import pytest
from boards.conftest import counts  # noqa: F401 (a fixture)
from f2 import project

from fpga_gym.cli import main
from fpga_gym_core import InvalidValueError
from fpga_gym_fpga.project import aws
from fpga_gym_fpga.project.board import BOARDS, load_board

# What build.sh expects of the kit's script. full_kit.py compares these names with the real one's.
FLOW = """\
#!/bin/sh
[ "$1 $2 $3" = "--cl cl_fpga_gym --tag" ] && [ "$PWD" = "$CL_DIR/build/scripts" ] || exit 9
[ -e build_all.tcl ] && [ "$ROUTED" != never ] || exit 1
mkdir -p ../checkpoints && cd ../checkpoints
touch "$2.$4.$ROUTED.dcp"
echo packed > "$4.Developer_CL.tar"
"""


@pytest.fixture
def build(counts, tmp_path):  # noqa: F811
    def run(more="", name="project"):
        arguments = f"build CliffWalking-v1 --board f2 --units 2 --lanes 128 {more}"
        assert main([*arguments.split(), "--output", str(tmp_path / name)]) == 0
        return tmp_path / name

    return run


@pytest.fixture
def shell_folder(tmp_path):
    """A stand-in for the kit's HDK_SHELL_DIR."""
    (scripts := tmp_path / "kit/build/scripts").mkdir(parents=True)
    (scripts / "build_all.tcl").touch()
    (scripts / "aws_build_dcp_from_cl.py").write_text(FLOW)
    (scripts / "aws_build_dcp_from_cl.py").chmod(0o755)
    for end in ("header", "footer"):
        (scripts / f"synth_cl_{end}.tcl").write_text(f"puts {end}")
    return tmp_path / "kit"


def build_sh(folder, shell_folder, routed="post_route"):
    variables = os.environ | {"HDK_SHELL_DIR": str(shell_folder), "ROUTED": routed}
    done = subprocess.run(folder / "build.sh", env=variables, capture_output=True, text=True)
    assert (folder / aws.CHECKPOINT).exists() == (done.returncode == 0)
    return done.stdout + done.stderr


@pytest.mark.parametrize("more", ["", "--clock-mhz 180"])
def test_the_wrapper_lints_around_the_unchanged_template(build, more):
    folder = build(more)
    assert project.lint(folder) == ""
    for path in (BOARDS.parent / "template" / "card").iterdir():
        assert (folder / aws.DESIGN / path.name).read_text() == path.read_text()
    assert (folder / aws.DESIGN / "pipeline_clock.sv").exists() == bool(more)
    assert json.loads((folder / "project.json").read_text())["board"] == "f2"


@pytest.mark.parametrize("mhz", [10, 100, 180, 249, 256])
def test_an_own_clock_is_never_faster_than_was_asked(mhz):
    multiplier, divider = map(float, re.findall(r"= ([\d.]+);", aws._clock(mhz)["clock_pkg.sv"]))
    assert 0.975 * mhz <= 250 * multiplier / divider <= mhz
    assert (8 * divider).is_integer()
    assert divider <= 128


def test_the_image_has_the_ids_that_the_device_looks_for(build):
    text = (build() / aws.DESIGN / "cl_id_defines.vh").read_text()
    assert re.findall(r"CL_SH_ID\d 32'h(\w+)", text) == ["F0F6_1D0F", "4647_FEDC"]


def test_synthesis_reads_every_source_in_order(build, shell_folder):
    folder = build()
    script = f"""
        proc read_verilog {{flag files}} {{ puts [file tail [lindex $files 0]] }}
        proc synth_design args {{ puts [lrange $args 0 1] }}
        lassign {{{shell_folder} . x {aws.TOP} part}} \\
            HDK_SHELL_DIR scripts_dir src_post_enc_dir CL DEVICE_TYPE
        source synth_{aws.TOP}.tcl
    """
    said = subprocess.check_output("tclsh", input=script, text=True, cwd=folder / aws.SCRIPTS)
    names = [path.name for path in project.sources(folder)]
    assert said.splitlines() == ["header", *names, f"-top {aws.TOP}", "footer"]
    assert set(names) == {path.name for path in (folder / aws.DESIGN).glob("*v")}


def test_build_sh_makes_a_checkpoint_which_a_new_project_keeps(build, shell_folder):
    assert "The checkpoint is ready" in build_sh(build(), shell_folder)
    assert (build() / "previous.tar").read_text() == "packed\n"


def test_build_sh_says_why_there_is_no_checkpoint(build, shell_folder):
    folder = build()
    assert "source hdk_setup.sh" in build_sh(folder, "")
    assert "AWS's flow failed" in build_sh(folder, shell_folder, "never")
    assert "timing is missed" in build_sh(folder, shell_folder, "post_route.VIOLATED")
    odd = folder.rename(folder.with_name("a $(touch x) place"))
    assert "do not quote paths" in build_sh(odd, shell_folder)


def test_build_ends_with_the_next_step(build, capsys):
    folder = build(name="a b")
    assert capsys.readouterr().out.endswith(f"run: '{folder}/build.sh'\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bus_bits = 512", "bus_bits = 256", "must be 512 in AWS's shell"),
        ('shell = "aws"', 'shell = "azure"', "shell"),
    ],
)
def test_a_board_that_aws_cannot_have(tmp_path, old, new, message):
    (tmp_path / "board.toml").write_text((BOARDS / "f2/board.toml").read_text().replace(old, new))
    with pytest.raises(InvalidValueError, match=f"board.toml: .*{message}"):
        load_board(str(tmp_path))
