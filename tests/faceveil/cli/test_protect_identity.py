import shlex
from html import unescape

import huggingface_hub
import numpy as np
import pytest
from PIL import Image

from faceveil import FaceveilError, protect
from faceveil.faces.alignment import align
from faceveil.faces.finder import find_faces
from faceveil.recognisers import open_recogniser
from faceveil.transforms import to_images
from faceveil.verdict import Trace
from faceveil.victims import recogniser_victim


@pytest.fixture(autouse=True)
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEVEIL_SETTINGS", str(tmp_path / "settings"))
    return tmp_path / "settings"


@pytest.fixture
def run(album, faceveil_json):
    album.add("a.png")
    return lambda *options, out=album.out: faceveil_json("protect", album.folder, "--out", out, *options)


@pytest.fixture
def mine(write_recogniser, tmp_path):
    return write_recogniser(tmp_path / "my recognisers" / "mine.onnx")


def likeness(recogniser, clean, changed):
    points = find_faces(np.asarray(clean))[0].points
    one, other = recogniser(to_images(np.stack([align(np.asarray(each), points, 112, 1) for each in (clean, changed)])))
    return float(one @ other)


def test_the_default_hides_identity_which_strong_leaves_and_verify_says_so(album, run, faceveil_json, tmp_path):
    left = {}
    for name, options in {"strong": ["--model=strong"], "default": [], "high": ["--strength=high"]}.items():
        result = run(*options, out=tmp_path / name)
        assert ("hides about" in result.messages) == (name != "strong")
        verified = faceveil_json("verify", album.folder, tmp_path / name)
        assert verified.status == 0
        assert verified.messages.index("identity left") < verified.messages.index("swap disruption")
        left[name] = verified.lines[0]["faces"][0]["identity_left"]
    assert left["high"] < left["default"] < 0.5 < 0.7 < left["strong"]


def test_a_higher_strength_adds_no_colour(headshot):
    clean = np.asarray(headshot)
    medium, high = (protect(clean, strength, seed=0).astype(int) - clean for strength in ("medium", "high"))
    assert high.std() > 1.7 * medium.std()
    assert high.std(2).mean() < 1.2 * medium.std(2).mean()


def test_each_run_draws_another_change_unless_it_has_a_seed(run, headshot, tmp_path):
    def change(name, *options):
        assert run(*options, out=tmp_path / name).statuses == ["protected"]
        return np.asarray(Image.open(tmp_path / name / "a.png")).astype(int) - headshot

    assert np.abs(change("a") - change("b")).mean() > 0.1
    seeded = change("c", "--seed=7")
    assert np.array_equal(seeded, change("d", "--seed=7"))
    assert not np.array_equal(seeded, change("e", "--seed=8"))
    assert np.array_equal(seeded, np.asarray(protect(headshot, seed=7)).astype(int) - headshot)
    assert run(out=tmp_path / "a").statuses == ["skipped"]
    assert run(out=tmp_path / "c").statuses == ["protected"], "a seed is no secret, so that copy must not stay"


def test_subtracting_or_adding_a_second_run_leaves_most_of_the_effect(headshot):
    clean, check = np.asarray(headshot), recogniser_victim()
    once = protect(clean, seed=1)
    second = protect(once, seed=2).astype(int) - once
    for sign in (-1, 1):
        undone = (once + sign * second).clip(0, 255).astype(np.uint8)
        assert 1 - likeness(check, clean, undone) > 0.7 * (1 - likeness(check, clean, once))


def test_against_moves_the_named_recogniser_further(album, run, headshot, mine, tmp_path):
    run("--seed=0", out=tmp_path / "plain")
    assert str(mine) in run("--seed=0", "--against", mine.parent).messages
    plain, aimed = (Image.open(folder / "a.png") for folder in (tmp_path / "plain", album.out))
    recogniser = open_recogniser(mine)
    assert 1 - likeness(recogniser, headshot, aimed) > 1.2 * (1 - likeness(recogniser, headshot, plain))
    assert np.abs(np.asarray(aimed).astype(int) - headshot).max() <= 8
    assert np.array_equal(protect(headshot, against=mine, seed=0), aimed)


def test_a_rerun_adds_recognisers_and_never_drops_them(album, run, mine, write_recogniser, faceveil_json, tmp_path):
    run()
    passed_on = faceveil_json("protect", album.out, "--out", tmp_path / "again", "--against", mine)
    assert (passed_on.status, passed_on.statuses) == (1, ["failed"])
    assert run("--against", mine).statuses == ["protected"]
    copy = (album.out / "a.png").read_bytes()
    assert run("--against", mine).statuses == run().statuses == ["skipped"]
    assert (album.out / "a.png").read_bytes() == copy
    write_recogniser(mine, seed=1)
    assert run("--against", mine).statuses == ["protected"]


def test_recognisers_are_remembered_only_on_request_and_a_lost_one_stops_the_run(run, mine, settings, monkeypatch):
    monkeypatch.chdir(mine.parent)
    run("--against", mine.name)
    assert not settings.exists()
    run("--against", mine.name, "--remember")
    monkeypatch.chdir(settings)
    assert str(mine) in run().messages
    assert run("--model=strong").status == 0
    mine.unlink()
    lost = run()
    assert (lost.status, lost.lines) == (2, [])
    assert "--forget" in lost.messages
    assert run("--forget").status == run().status == 0


def test_a_file_on_the_hub_is_fetched_only_when_it_is_named(run, mine, monkeypatch):
    asked = []
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda *names, revision: asked.append((*names, revision)) or mine
    )
    run()
    run("--against", "https://huggingface.co/some/pack/blob/v2/in%20side/a.onnx?download=true")
    run("--against", "hf://some/pack/recognition/model.onnx", "--remember")
    assert str(mine) in run().messages
    assert asked == [("some/pack", "in side/a.onnx", "v2"), ("some/pack", "recognition/model.onnx", None)]


def test_a_wrong_recogniser_gets_its_cause_and_nothing_is_written(album, run, mine, write_recogniser, settings):
    wide = write_recogniser(mine.with_name("wide.onnx"), side=224)
    for options, cause in [
        (["--against", album.folder], "holds no recogniser"),
        (["--against", album.folder / "a.png", "--remember"], "no ONNX face recogniser"),
        (["--against", wide], "112 x 112"),
        (["--against", "nowhere.onnx"], "no such file"),
        (["--against", "ftp://files.invalid/a.onnx"], "only files on Hugging Face"),
        (["--against", "hf://some/pack/a.onnx"], "cannot fetch"),
        (["--against", mine, "--model=strong"], "no steps"),
        (["--remember"], "give --against"),
    ]:
        result = run(*options)
        assert result.status == 2
        assert cause in result.messages
    assert not settings.exists()
    assert not list(album.out.glob("*.png"))
    with pytest.raises(FaceveilError, match="seed"):
        protect(album.folder / "a.png", seed=-1)


def test_the_mending_command_keeps_the_recognisers(run, mine, tmp_path):
    run("--against", mine, "--report", tmp_path / "report.html")
    assert shlex.quote(f"--against={mine}") in unescape((tmp_path / "report.html").read_text(encoding="utf-8"))


def test_verify_takes_the_users_recogniser(album, run, headshot, mine, faceveil_json):
    pytest.importorskip("onnxruntime")
    run()
    result = faceveil_json("verify", album.folder, album.out, "--recogniser", mine)
    expected = likeness(open_recogniser(mine), headshot, Image.open(album.out / "a.png"))
    assert result.lines[0]["faces"][0]["identity_left"] == pytest.approx(expected, abs=2e-3)
    assert "by recogniser mine" in result.messages


def test_the_mark_vouches_only_for_a_copy_made_against_recognisers(
    album, run, mine, faceveil_json, monkeypatch, tmp_path
):
    run(out=tmp_path / "plain")
    run("--against", mine)
    # As on a face whose steps left too little of the generator's pattern.
    monkeypatch.setattr(Trace, "found", False)
    vouched = faceveil_json("verify", album.folder, album.out)
    assert (vouched.status, vouched.lines[0]["verdict"]) == (0, "protected")
    assert faceveil_json("verify", album.folder, tmp_path / "plain").status == 1
    with Image.open(album.out / "a.png") as copy:
        copy.copy().save(album.out / "a.png")
    assert faceveil_json("verify", album.folder, album.out).status == 1
