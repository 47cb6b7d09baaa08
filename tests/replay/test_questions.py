"""What people open a page to find out, at a desktop's width and a phone's."""

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.replay_page import PHONE, at_each_width, facts, frame, go, tables, texts

import fpga_gym
from fpga_gym_learners import Learner
from fpga_gym_tools.commands.record import play, random_policy


def replayed(env_id, episodes=1, **keywords):
    """What `record` saw: each frame, with the state."""
    env = fpga_gym.make(env_id, seed=0, **keywords)
    frames = play(env, random_policy(env, 0), episodes)
    return [(frame, env.snapshot().state) for frame in frames]


def assert_accessible(page):
    """In the light at one width and in the dark at the other."""
    page.clock.resume()  # axe-core sets timers
    for _, scheme in zip(at_each_width(page), ("light", "dark"), strict=True):
        page.emulate_media(color_scheme=scheme)
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()


def test_who_won_mini_rts_and_on_what_orders(record):
    opening = {"earliest_start": 700, "latest_start": 700, "frame_skip": 500}
    frames = replayed("MiniRTS-v0", **opening)
    page = record("MiniRTS-v0", *(f"--set={name}={value}" for name, value in opening.items()))
    verdict = {1: "won", -1: "lost"}[frames[-1][0].step.reward]
    orders = ["idle", "build worker", "build barracks", "build melee", "build ranged"]
    orders += ["attack base", "attack in range", "hit and run", "defend"]
    for _ in at_each_width(page):
        assert page.inner_text("#summary") == (
            "The agent is blue, against red (simple script). "
            f"The agent {verdict} after {len(frames) - 1} steps."
        )
        for number, note in enumerate([" (ignored)", " (partly ignored)", ""], 1):
            go(page, number)
            expected = ["blue", orders[frames[number][0].step.action] + note]
            assert tables(page, "#step")[0][1][:2] == expected
    assert [row[1] for row in tables(page)[2][:2]] == ["kind", "base"]

    units = page.get_by_role("group", name="sides.units[0]")
    label = units.locator("tbody th").first
    left = label.bounding_box()["x"]
    units.evaluate("box => box.scrollLeft = 999")
    assert units.evaluate("box => box.scrollLeft") > 20
    assert label.bounding_box()["x"] == left
    units.press("ArrowLeft")
    assert frame(page) == 3


def test_a_game_of_two_names_no_script(record):
    page = record("MiniRTS-v0", "--set=players=2", "--set=max_episode_steps=100")
    assert [*facts(page)] == ["policy", "seed", "runs_on", "players", "max_episode_steps"]
    assert page.inner_text("#summary") == (
        "Player 0 is blue. Player 1 is red. "
        "Stopped by the time limit after 2 steps, with no winner."
    )


def test_the_largest_pole_angle(record):
    angles = [state["theta"].item() for _, state in replayed("CartPole-v1", 2)]
    page = record("CartPole-v1", "--episodes=2")
    for size in at_each_width(page):
        page.evaluate("scrollTo(0, 0)")
        for part in ("#keys", "#controls"):
            box = page.locator(part).bounding_box()
            assert box["y"] + box["height"] <= size["height"]
        page.select_option("#plotted", "return")
        page.click("#state tr:has(th:text-is('theta')) td")
        for name, number in ("greatest", np.argmax(angles)), ("least", np.argmin(angles)):
            assert texts(page, f"#{name}") == [f"{name} {angles[number]:.6g} at frame {number}"]
            for target in (f"#{name}", f"#{name}-mark"):
                go(page, 1)
                page.click(target)
                assert (frame(page), float(page.inner_text("#now"))) == (number, angles[number])
        width = page.locator("#plot").bounding_box()["width"]
        page.click("#plot", position={"x": width * 7 / (len(angles) - 1), "y": 48})
        assert frame(page) == 7


def test_any_number_can_be_plotted(with_state):
    grid = np.zeros((2, 2, 3), np.int64)
    grid[:, 1, 2] = 2**62 + 1, 2**62
    page = with_state({"grid": grid, "odd": np.array([np.nan, 0.1], np.float32)})
    page.select_option("#plotted", "grid")
    assert page.is_hidden("#least")
    for axis, typed in enumerate(["1", "7"]):
        page.fill(f"#indices input >> nth={axis}", typed)
    assert texts(page, "#readings a") == [
        f"greatest {2**62 + 1} at frame 0",
        f"least {2**62} at frame 1",
    ]
    page.select_option("#plotted", "odd")
    go(page, 1)
    assert texts(page, "#now") == ["0.1"]
    assert page.get_attribute("#plot .line", "d") == "M1 0.5h0"


def test_where_seaquests_enemies_are(record):
    frames = replayed("Seaquest-v0")[:31]
    page = record("Seaquest-v0", "--max-frames=31")
    go(page, 30)
    fish = np.argwhere(frames[30][0].observation[..., 5]).astype(str).tolist()  # MinAtar's channel
    heads, *rows = tables(page)[1]
    assert heads[1:4] == ["kind", "y", "x"]
    assert [row[2:4] for row in rows if row[1] == "fish"] == fish != []
    page.set_viewport_size(PHONE)
    enemies = page.get_by_role("group", name="enemies")
    enemies.scroll_into_view_if_needed()
    assert enemies.evaluate("box => box.scrollWidth == box.clientWidth")
    assert 0 <= page.locator("#controls").bounding_box()["y"] < PHONE["height"]
    assert_accessible(page)


def test_a_board_game_shows_the_legal_moves_and_whose_each_was(record):
    frames = [frame for frame, _ in replayed("Othello-v0", players=2)[:4]]
    page = record("Othello-v0", "--set=players=2", "--max-frames=4")
    points = np.array([column + row for row in "12345678" for column in "abcdefgh"] + ["pass"])
    for _ in at_each_width(page):
        for number, side in enumerate(["black", "white"]):
            go(page, number)
            legal = points[frames[number].info["action_mask"]].tolist()
            move = points[frames[number + 1].step.action]
            assert texts(page, "#next-title") == [f"Legal next moves for {side}"]
            assert texts(page, "#board span:visible") == legal
            assert [text.strip() for text in texts(page, "#choices li:visible")] == legal
            assert texts(page, "#board .taken") == [move]

            board, mark = (page.locator(s).bounding_box() for s in ("#picture", "#board .taken"))
            cell = [(mark[axis] - board[axis]) * 8 // board["width"] for axis in "yx"]
            assert cell == [*divmod(frames[number + 1].step.action, 8)]
            go(page, number + 1)
            moves = {row[0]: row[1] for row in tables(page, "#step")[0][1:] if row[1] != "–"}  # noqa: RUF001
            assert moves == {side: move}


def test_a_line_has_its_players_colour_in_each_episode(record):
    page = record("ConnectFour-v0", "--episodes=8")
    rgb, seen = {"red": "rgb(224, 83, 61)", "yellow": "rgb(250, 204, 44)"}, set()
    lines = page.locator("#plot .line").evaluate_all(
        "paths => paths.map(path => [getComputedStyle(path).stroke, path.getAttribute('d')])"
    )
    for _ in range(8):
        agent = page.locator("#step tbody th").first
        dot = agent.evaluate("name => getComputedStyle(name, '::before').backgroundColor")
        strokes = [stroke for stroke, course in lines if f"M{frame(page)} " in course]
        assert strokes == [dot] == [rgb[agent.inner_text()]]
        seen.add(dot)
        page.click("#later")
    assert len(seen) == 2


@pytest.mark.parametrize("env_id", ["ConnectFour-v0", "Othello-v0", "Go9x9-v0"])
def test_only_the_pieces_that_changed_are_marked(record, env_id):
    boards = [frame.observation[..., :2] for frame, _ in replayed(env_id, players=2)[:5]]
    page = record(env_id, "--set=players=2", "--max-frames=5")
    go(page, 4)
    colours = texts(page, "#step tbody th")
    for plane, colour in enumerate(colours):
        marks = texts(page, f"#state [aria-label={colour}] .changed")
        assert len(marks) == (boards[4][..., plane] != boards[3][..., 1 - plane]).sum()
    assert texts(page, "#observer") == [f"Observation for {colours[0]}"]
    page.locator("#observation details").evaluate("details => details.open = true")
    marks = page.locator("#observation table").first.locator(".changed")
    expect(marks).to_have_count(int((boards[4] != boards[2])[..., 0].sum()))


def test_othello_shows_the_reply_the_discs_and_what_the_agent_saw(record):
    frames = [frame for frame, _ in replayed("Othello-v0", first="opponent")]
    page = record("Othello-v0", "--set=first=opponent", "--max-frames=2")
    squares = [column + row for row in "12345678" for column in "abcdefgh"]
    before, after = (frame.observation.any(axis=-1) for frame in frames[:2])
    (reply,) = {*np.flatnonzero(after & ~before)} - {frames[1].step.action}
    for _ in at_each_width(page):
        go(page, 0)
        assert [row[-1] for row in tables(page, "#step")[0]] == ["discs", "1", "4"]
        go(page, 1)
        white, black = frames[1].observation.sum(axis=(0, 1)).astype(str)
        assert tables(page, "#step")[0][1:] == [
            ["white", squares[frames[1].step.action], "0", "0", white],
            ["black", squares[reply], "", "", black],
        ]
    planes = np.array(tables(page, "#observation table"))[:, 1:, 1:] == "●"
    assert np.array_equal(np.moveaxis(planes, 0, -1), frames[1].observation)
    assert texts(page, "#observation figcaption")[1] == "observation[:, :, 1]"


def test_an_observation_of_several_parts_is_shown_and_plotted(record):
    observation = replayed("Blackjack-v1")[0][0].observation
    page = record("Blackjack-v1")
    rows = [[f"observation.{n}", str(part)] for n, part in enumerate(observation)]
    assert tables(page, "#observation table") == [rows]
    page.click("#observation td >> nth=1")
    assert (page.input_value("#plotted"), page.inner_text("#now")) == tuple(rows[1])


def test_the_move_taken_is_in_sight_in_a_long_list(record):
    page = record("Go9x9-v0", "--max-frames=7")
    for _ in at_each_width(page):
        for number in range(6):
            go(page, number)
            box, taken = (page.locator(s).bounding_box() for s in ("#choices", "#choices .taken"))
            assert 0 <= taken["y"] - box["y"] <= box["height"] - taken["height"] + 1


def test_the_buttons_hold_still(record):
    page = record("ConnectFour-v0", "--set=players=2", "--episodes=10")
    starts = page.locator("#episodes a").evaluate_all("links => links.map(a => +a.hash.slice(7))")
    for width in (320, 375, 430, 1280):
        page.set_viewport_size({**PHONE, "width": width})
        heights = page.locator("#scrub").evaluate(
            """(scrub, frames) => frames.map(frame => {
                scrub.value = frame;
                scrub.dispatchEvent(new Event("input"));
                return document.getElementById("forward").getBoundingClientRect().y;
            })""",
            [start - back for start in starts for back in (0, 1)],
        )
        assert len(set(heights)) == 1, width


def test_what_an_agent_thought(record, tmp_path):
    learner = Learner("ConnectFour-v0", "actor-critic", seed=0)
    learner.save(tmp_path / "agent.npz")
    page = record("--checkpoint", tmp_path / "agent.npz", "--episodes=2")
    env = fpga_gym.make(learner.env_id, seed=0)
    obs, info = env.reset()
    obs, *_, info = env.step(learner.act([obs], [info["action_mask"]])[0])
    legal = info["action_mask"]
    scores = learner.scores([obs], [legal])[0]
    assert scores.argmax() == learner.act([obs], [legal])[0]
    assert np.isclose(scores.sum(), 1)

    go(page, 1)
    page.check("#exact")
    assert texts(page, "#next-title") == ["Legal next moves, with the agent's probability for each"]
    for _ in at_each_width(page):
        shown = np.float32(texts(page, "#choices li:visible :last-child"))
        assert np.array_equal(shown, scores[legal])
        assert np.float32(page.inner_text("#choices .taken :last-child")) == scores.max()
    page.click("#episodes summary")
    assert_accessible(page)
    page.keyboard.press("End")
    assert texts(page, "#next-title") == ["The episode is over"]
    assert texts(page, ".legal") == []
