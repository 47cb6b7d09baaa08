import gymnasium
import pytest
from support import toy_text
from support.states import set_state

import fpga_gym

REFERENCES = {
    "CliffWalking-v0": "CliffWalking-v1",
    "CliffWalking-v1": "CliffWalking-v1",
    "CliffWalkingSlippery-v1": "CliffWalkingSlippery-v1",
}


def fields_of(states):
    return {"row": states // 12, "column": states % 12}


@pytest.mark.parametrize("env_id", REFERENCES)
def test_every_move_and_start_is_gymnasiums(env_id):
    reference = gymnasium.make(REFERENCES[env_id]).unwrapped
    toy_text.check_transitions(env_id, reference, fields_of, samples=500)
    toy_text.check_starts(env_id, reference)


@pytest.mark.parametrize("env_id", REFERENCES)
def test_has_gymnasiums_interface(env_id):
    toy_text.check_interface(env_id, REFERENCES[env_id])


def test_frames_are_gymnasiums():
    toy_text.check_frames("CliffWalking-v1", [0, 1, 1, 3, 2])


def test_restore_refuses_a_column_off_the_grid():
    envs = fpga_gym.make_vec("CliffWalking-v1", 2)
    with pytest.raises(fpga_gym.Error, match=r"column\[1\] \(lane 1\) must be from 0 to 11"):
        set_state(envs, column=[11, 12])
