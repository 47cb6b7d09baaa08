"""The replay page, in headless Chromium."""

import dataclasses

import numpy as np
from playwright.sync_api import expect
from support import high_card
from support.replay_page import facts, frame, go, picture, tables, texts

import fpga_gym
import fpga_gym_learners
from fpga_gym_core import EnvCore, Legend, Variant
from fpga_gym_hardware.envs.cartpole import CartPole
from fpga_gym_tools import replay

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "\"'><img src=x onerror=alert(2)>",
    "</title></style>&lt; $script ${data} \\u003c \u2028 é🂡",
]


def test_every_frame_shows_what_the_env_did_in_any_order(record):
    env = fpga_gym.make(high_card.PATH, seed=5, stake=3, render_mode="rgb_array")
    env.action_space.seed(5)
    expected, players = [], ["player 0", "player 1"]
    for _ in range(2):
        env.reset()
        rows, returns = [[player, "–", "–", "0"] for player in players], 0  # noqa: RUF001
        for flags in (["reset"], [], [], ["terminated"]):
            if flags != ["reset"]:
                rewards = env.step(action := env.action_space.sample())[1].astype(int)
                returns = returns + rewards
                rows = np.stack([players, action, rewards, returns], axis=1).astype(str).tolist()
            expected.append((rows, flags, env.snapshot().state, env.render()))

    page = record(high_card.PATH, "--seed=5", "--episodes=2", "--set", "stake=3")
    for number in (7, 0, 3, 4, 2, 6, 1, 5):
        go(page, number)
        rows, flags, state, pixels = expected[number]
        assert tables(page, "#step") == [[["player", "action", "reward", "return"], *rows]]
        assert texts(page, "#flags mark") == flags
        assert texts(page, "#position") == [
            f"episode {number // 4 + 1} of 2 · step {number % 4} of 3"
        ]
        assert np.array_equal(picture(page), pixels)
        scalars, *hands = tables(page)
        assert scalars == [[name, str(state[name][0])] for name in ("round", "luck")]
        columns = np.broadcast_arrays(range(3), state["rounds.shown"][0], state["rounds.won"][0])
        cells = np.stack(columns, axis=-1).astype(str).tolist()
        assert hands == [[["", "shown", "won"], *rounds] for rounds in cells]
    assert texts(page, "#state figcaption") == ["rounds[0]", "rounds[1]"]


def test_buttons_keys_and_the_scrub_bar(record):
    page = record(high_card.PATH, "--episodes=10")
    moves = {
        "ArrowLeft": 0,
        "ArrowRight": 1,
        "Shift+ArrowRight": 11,
        "PageDown": 12,
        "PageUp": 8,
        "Control+ArrowRight": 8,
        "End": 39,
        "Shift+ArrowLeft": 29,
        "Home": 0,
    }
    for key, number in moves.items():
        page.keyboard.press(key)
        assert (key, frame(page)) == (key, number)
    for button, number in {"#later": 4, "#forward": 5, "#earlier": 4, "#back": 3}.items():
        page.click(button)
        assert (button, frame(page)) == (button, number)

    page.click("#scrub")
    middle = frame(page)
    assert middle in (19, 20)
    page.keyboard.press("ArrowRight")  # once, though the bar now has the focus
    assert frame(page) == middle + 1
    assert tables(page)[0][0] == ["round", str((middle + 1) % 4)]


def test_a_control_keeps_the_keys_that_it_uses(record):
    page = record(high_card.PATH, "--episodes=3")
    page.press("#forward", "Space")
    page.press("#exact", "Space")
    page.press("#state summary >> nth=0", "Space")
    page.press("#plotted", "End")
    page.press("#indices input >> nth=0", "ArrowRight")
    assert (frame(page), page.get_attribute("#play", "aria-pressed")) == (1, "false")
    assert page.is_checked("#exact")
    assert page.get_attribute("#state details >> nth=0", "open") is None
    assert page.input_value("#plotted") == "observation"
    page.press("#forward", "ArrowRight")
    assert frame(page) == 2


def test_a_link_leads_to_its_frame(record):
    page = record(high_card.PATH, "--episodes=3")
    go(page, 6)
    page.click("#link")
    address = page.url.removesuffix("6")
    assert address.endswith("replay.html#frame=")
    page.reload()
    page.locator("main").wait_for()
    assert frame(page) == 6
    for typed, number in {"2": 2, "x": 2, "999": 11}.items():
        page.goto(address + typed)
        expect(page.locator("#scrub")).to_have_value(str(number))


def test_the_address_follows_the_frame(record):
    page = record(high_card.PATH, "--episodes=10", "--fps=10")
    page.keyboard.press("ArrowRight")
    assert page.evaluate("location.hash") == "#frame=1"
    page.click("#play")
    page.clock.run_for(1050)
    page.click("#play")
    page.clock.run_for(400)
    assert page.evaluate("location.hash") == "#frame=11"
    page.click("#episodes summary")
    page.click("#episodes a >> nth=1")
    assert (frame(page), page.evaluate("location.hash")) == (4, "#frame=4")
    page.go_back()
    expect(page.locator("#scrub")).to_have_value("11")


def test_play_keeps_time_pauses_and_stops_at_the_end(record):
    page = record(high_card.PATH, "--episodes=10", "--fps=10")

    def after(milliseconds):
        page.clock.run_for(milliseconds)
        return frame(page), page.get_attribute("#play", "aria-pressed") == "true"

    assert after(500) == (0, False)
    page.click("#play")
    assert after(1050) == (10, True)
    page.keyboard.press("Space")  # once, though the button now has the focus
    assert after(500) == (10, False)
    page.keyboard.press("+")
    page.keyboard.press("Space")
    assert after(1040) == (30, True)
    assert after(1000) == (39, False)
    page.keyboard.press("Space")
    assert after(140) == (2, True)
    go(page, 20)
    assert after(500) == (20, False)


def test_an_env_with_no_picture_and_a_time_limit(record, add_plugin):
    class Blind(CartPole):
        variants = (Variant("Blind-v0"),)
        draw = EnvCore.draw

    add_plugin(envs=[Blind])
    options = ["--set", "max_episode_steps=4", "--set", "frame_skip=2"]
    page = record("Blind-v0", "--episodes=2", "--max-frames=5", *options)
    assert page.locator("#picture").is_hidden()
    go(page, 2)
    assert texts(page, "#position") == ["episode 1 of 2 · step 2 of 2 · tick 4"]
    assert texts(page, "#flags mark") == ["truncated"]
    assert tables(page, "#step")[0][1][2:] == ["2", "4"]
    assert texts(page, "#outcome") == [
        "Stopped by the time limit after 2 steps, with a return of 4."
    ]
    assert "limit of 5, when 1 of the 2 episodes had ended" in page.inner_text("#shortfall")
    page.click("#episodes summary")
    cut = "Stopped by the recording's frame limit after 1 step, with a return of 2."
    page.get_by_role("link", name=cut).click()
    assert frame(page) == 3
    go(page, 4)
    assert texts(page, "#flags mark") == ["frame limit"]


def test_arrays_of_every_shape_and_kind(with_state):
    page = with_state(
        {
            "wide": np.array([0, 2**63 - 1]),
            "real": np.array([0, -1 / 3]),
            "odd": np.array([[np.nan, 0], [np.nan, np.inf]], np.float32),
            "on": np.array([True, True]),
            "row": np.tile(np.arange(18, dtype=np.uint16), (2, 1)),
            "cube": np.tile(np.arange(4).reshape(2, 1, 2) == 1, (2, 1, 1, 1)),
            "units.at.x": np.array([[1], [1]], np.int8),
            "units.hp": np.array([[5], [-5]], np.int32),
        }
    )
    go(page, 1)
    sixteen = [str(number) for number in range(16)]
    assert tables(page) == [
        [["wide", "9223372036854775807"], ["real", "-0.333333"], ["on", "true"]],
        [["", "0", "1"], ["", "NaN", "Infinity"]],
        [["", *sixteen], ["0", *sixteen], ["16", "16", "17"]],
        [["", "0", "1"], ["0", "·", "●"]],
        [["", "0", "1"], ["0", "·", "·"]],
        [["", "at.x", "hp"], ["0", "1", "-5"]],
    ]
    assert texts(page, "#state td.changed") == [
        "9223372036854775807",
        "-0.333333",
        "Infinity",
        "-5",
    ]
    page.check("#exact")
    assert tables(page)[0][1] == ["real", str(-1 / 3)]


def test_a_huge_array_starts_folded_and_is_shown_in_part(with_state):
    page = with_state({"map": np.arange(2, dtype=np.uint8).repeat(2**18).reshape(2, 512, 512)})
    go(page, 1)
    assert tables(page) == []
    page.click("#state summary")
    assert page.text_content("#state p") == "The first 16,384 of 262,144 values."
    assert tables(page)[0][-1] == ["31", *["1"] * 512]


def test_ids_options_and_file_names_stay_text(record, add_plugin, tmp_path, monkeypatch):
    @dataclasses.dataclass(frozen=True)
    class Hostile(CartPole):
        motto: str = ""
        variants = (Variant("Plain-v0"),)

        def legend(self):
            return Legend(
                actions=HOSTILE[1:3],
                board=(1, 2),
                unpack=lambda _: {"kind": 0},
                values={"kind": HOSTILE[:1]},
                sides=lambda _: HOSTILE[2:3],
            )

    env_id, motto = " ".join(HOSTILE[:3]), " ".join(HOSTILE)
    add_plugin(envs=[Hostile])
    write = replay.write_page  # no env can have such an id, so it goes in past the env
    monkeypatch.setattr(replay, "write_page", lambda *a, **k: write(*a, **k | {"title": env_id}))
    checkpoint = tmp_path / f"{HOSTILE[2]}.npz"
    fpga_gym_learners.Learner("Plain-v0", "one-step-q").save(checkpoint)
    page = record("--checkpoint", checkpoint, "--set", f"motto={motto}", "--max-frames=2")
    assert (facts(page)["motto"], facts(page)["policy"]) == (motto, checkpoint.name)
    assert (page.title(), texts(page, "h1")) == (f"{env_id} · replay", [env_id])
    assert texts(page, "#board span") == texts(page, "#choices li :first-child") == HOSTILE[1:3]
    assert tables(page) == [[["kind", HOSTILE[0]]]]
    assert texts(page, "#next-title") == ["Next actions, with the agent's value for each"]
    assert texts(page, "#cast") == [f"The agent is {HOSTILE[2]}."]
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_field_names_stay_text(with_state):
    names = [*HOSTILE, "__proto__", "constructor"]
    state = {name: np.zeros(2, int) for name in names}
    state |= {f"{HOSTILE[0]}.{name}": np.zeros((2, 1, 1), int) for name in names}
    page = with_state(state)
    scalars, structs = tables(page)
    assert ([name for name, _ in scalars], structs[0][1:]) == (names, names)
    assert texts(page, "figcaption") == [f"{HOSTILE[0]}[0]"]
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
