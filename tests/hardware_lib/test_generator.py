import numpy as np
from support.modules import compile_module
from support.streams import next_words

# What the authors' reference program gives from the state {1, 2, 3, 4}.
XOSHIRO128PP = [
    *(641, 1573767, 3222811527, 3517856514, 836907274),
    *(4247214768, 3867114732, 1355841295, 495546011, 621204420),
]
STATE = 4 << 96 | 3 << 64 | 2 << 32 | 1

TOP = """
module top(input logic [127:0] rng, output logic [{bits}-1:0] random, output logic [127:0] next);
  random_bits #(.BITS({bits})) draw (.*);
endmodule
"""


def words(value, count):
    return np.frombuffer(value.to_bytes(4 * count, "little"), np.uint32).tolist()


def test_gives_the_published_outputs(tmp_path):
    drawn = compile_module(TOP.format(bits=320), tmp_path)(rng=[STATE])
    assert words(drawn["random"][0], 10) == XOSHIRO128PP


def test_a_stream_moves_by_whole_words(tmp_path):
    draw = compile_module(TOP.format(bits=40), tmp_path)
    second = draw(rng=draw(rng=[STATE])["next"])
    assert words(second["random"][0], 2) == [XOSHIRO128PP[2], XOSHIRO128PP[3] % 256]


def test_the_tests_own_model_gives_them_too():
    assert next_words(np.array([[1, 2, 3, 4]]), 10)[0].tolist() == [XOSHIRO128PP]
