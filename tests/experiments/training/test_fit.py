"""Training through `faceveil-lab`, in one process."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from PIL import Image

from experiments.config import CONFIGS, load_config, override, parse_overrides
from experiments.lab import main
from experiments.runs import Run
from experiments.training.session import Training
from experiments.training.tracking import MetricsFile
from faceveil.model_file import load_model, read_provenance
from faceveil.networks.swap_pair import DecoderPair
from faceveil.transforms import resize, to_images

EVERY_STEP = "trainer.log_every_n_steps=1"


def mean_up_to(losses, step):
    return np.mean([losses[each] for each in range(step - 9, step + 1)])


def terms(run):
    """The latest value of each term of the loss. TCA-GAN's sum is nearly a constant, and would hide a wrong one."""
    rows = [row for row in MetricsFile(run).rows() if row["metric"].startswith("train/")]
    assert rows
    return {row["metric"]: float(row["value"]) for row in rows if row["metric"] != "train/accuracy"}


def test_the_substitute_learns(tiny_runs, fit_words, tmp_path, logged):
    assert main(fit_words("substitute/paper", tmp_path, "data.batches_per_epoch=60", EVERY_STEP)) == 0
    losses = logged(tmp_path / "substitute-paper", "train/loss")
    assert mean_up_to(losses, 60) < 0.6 * mean_up_to(losses, 10)


@pytest.mark.parametrize("design", ["original", "dfaker", "df", "liae"])
def test_each_pair_learns_both_sides(design, fit_words, tmp_path, logged):
    assert main(fit_words(f"faceswap/{design}", tmp_path, "data.batches_per_epoch=40", EVERY_STEP)) == 0
    for side in ("source", "target"):
        losses = logged(tmp_path / f"faceswap-{design}", f"train/{side}")
        assert mean_up_to(losses, 40) < 0.9 * mean_up_to(losses, 10)
    with Image.open(tmp_path / f"faceswap-{design}" / "samples" / "step-0000040.png") as preview:
        assert preview.size == (140 + 4 * 32, 5 * 32)


def test_a_pair_may_draw_smaller_than_it_sees_and_take_fewer_targets(fit_words, tmp_path, monkeypatch):
    seen, forward = [], DecoderPair.forward
    monkeypatch.setattr(DecoderPair, "forward", lambda *sides: seen.append([*map(len, sides[1:])]) or forward(*sides))
    settings = "model.pair.swapper.output_size=16", "data.target_share=0.5"
    assert main(fit_words("faceswap/original", tmp_path, *settings)) == 0
    assert seen == [[4, 2], [4, 2], [4, 4]]
    assert load_model(tmp_path / "faceswap-original" / "model.safetensors")(torch.rand(1, 3, 32, 32)).shape[-1] == 16


@pytest.mark.parametrize("recipe", ["paper", "strong"])
def test_the_generator_learns_to_disturb(recipe, fit_words, tmp_path, logged):
    substitute = "model.substitutes.names=[paper]"
    longer = "data.batches_per_epoch=50", "model.optimization.lr=5e-3", EVERY_STEP
    assert main(fit_words(f"tcagan/{recipe}", tmp_path, substitute, *longer)) == 0
    assert main(fit_words(f"tcagan/{recipe}", tmp_path, substitute, "--name=untrained", "model.optimization.lr=0")) == 0
    trained, untrained = (
        logged(tmp_path / name, "val/protected/disruption") for name in (f"tcagan-{recipe}", "untrained")
    )
    assert trained[50] > 2 * untrained[2]
    assert (load_model(tmp_path / f"tcagan-{recipe}" / "model.safetensors").substitute is None) == (recipe == "strong")


@pytest.mark.parametrize("config", ["paper", "paper-cpu", "paper-full"])
def test_the_papers_generator_never_draws_a_wash(config, fit_words, tmp_path, portrait):
    # Against a trained substitute, which passes broad patches on, and at a rate that would reach them in these steps.
    quick = "model.substitutes.names=[paper]", "data.batches_per_epoch=40", "model.optimization.lr=2e-2"
    assert main(fit_words(f"tcagan/{config}", tmp_path, *quick, "trainer.callbacks=[]")) == 0
    generator = load_model(tmp_path / f"tcagan-{config}" / "model.safetensors").generator
    change = generator(resize(to_images(np.array([portrait(0), portrait(1)])), 40)) / generator.epsilon
    assert change.std((2, 3)).min() > 0.3
    assert resize(change, 4).square().mean() < 0.25 * change.square().mean()
    assert (change.abs() > 0.99).float().mean() < 0.3
    assert change.std(1).max() < 1e-4


def test_the_samples_name_their_rows_and_show_the_substitutes_outputs(tiny_runs):
    with Image.open(tiny_runs / "tcagan-paper" / "samples" / "step-0000002.png") as sheet:
        rows = np.asarray(sheet).reshape(7, 40, -1, 3)
    labels, (_, _, change, before, after, _, _) = rows[:, :, :140], rows[:, :, 140:]
    assert len({label.tobytes() for label in labels if label.min() < 100}) == 7
    assert change.std() > 20
    assert 0 < np.abs(before.astype(int) - after).mean() < 10


def test_the_readmes_way_without_a_gpu_needs_no_override(fit_words, people_folder, tmp_path, capsys):
    assert main(fit_words("substitute/paper-cpu", tmp_path, "model.network.pixel_shuffle_output=false")) == 0
    assert main(fit_words("tcagan/paper-cpu", tmp_path)) == 0
    place = f"--data={people_folder}", f"--runs={tmp_path}"
    assert main(["evaluate", "--config=evaluate/paper-cpu", *place, "photos.limit=1", "metrics=[]"]) == 0
    assert "TCA-GAN without PRM" in capsys.readouterr().out


def test_a_trained_generator_can_be_trained_further(tiny_runs, tmp_path, celeba_folder, tiny):
    start, substitute = tiny_runs / "tcagan-paper", tiny_runs / "substitute-paper"
    words = ["fit", "--config=tcagan/strong-cpu", f"--data={celeba_folder}", f"--runs={tmp_path}", *tiny["tcagan"][1:]]
    assert main([*words, f"model.generator.name={start}", f"model.substitutes.names=[{substitute}]"]) == 0
    before, after = (load_model(run / "model.safetensors").generator for run in (start, tmp_path / "tcagan-strong-cpu"))
    assert 0 < (after.stem.weight - before.stem.weight).abs().max() < 0.01


@pytest.mark.parametrize(
    "config",
    ["substitute/paper", "tcagan/paper", "tcagan/strong", "faceswap/liae", "editor/stargan", "detector/default"],
)
def test_bf16_gives_each_term_of_full_precision(config, fit_words, tmp_path):
    substitute = ["model.substitutes.names=[paper]"] if config.startswith("tcagan") else []
    for precision in ("32-true", "bf16-mixed"):
        settings = f"--name={precision}", f"trainer.precision={precision}", "data.validation_limit=2"
        assert main(fit_words(config, tmp_path, *substitute, *settings)) == 0
    full, half = (terms(tmp_path / name) for name in ("32-true", "bf16-mixed"))
    assert half == pytest.approx(full, rel=0.15, abs=1e-4)


@pytest.mark.parametrize("config", ["substitute/paper", "tcagan/paper"])
def test_a_compiled_step_is_traced_once_and_learns_the_same(config, tiny_runs, fit_words, tmp_path):
    graphs = []

    def record(graph, _inputs):  # In place of Inductor, which needs a C++ compiler and minutes.
        graphs.append(graph)
        return graph.forward

    settings = ["data.batches_per_epoch=4", "trainer.precision=32-true"]
    settings += [f"model.substitutes.names=[{tiny_runs / 'substitute-paper'}]"] * config.startswith("tcagan")
    with torch.compiler.set_stance(force_backend=record):
        for compiled in ("false", "true"):
            switch = f"--name={compiled}", f"speed.compile_networks={compiled}"
            assert main(fit_words(config, tmp_path, *settings, *switch)) == 0
    plain, traced = (terms(tmp_path / name) for name in ("false", "true"))
    assert len(graphs) == 1
    assert traced == pytest.approx(plain, rel=1e-4)


def test_quality_is_logged_before_and_after_post_regularization(tiny_runs, logged):
    run = tiny_runs / "tcagan-paper"
    for metric in ("ssim", "fsim", "psnr"):
        assert logged(run, f"val/regularized/{metric}")[2] != logged(run, f"val/protected/{metric}")[2]
    assert logged(run, "val/regularized/disruption")[2] > logged(run, "val/protected/disruption")[2]


@pytest.mark.parametrize(("command", "prefix"), [("validate", "val"), ("test", "test")])
def test_a_run_can_be_measured_again(command, prefix, tiny_runs, capsys):
    assert main([command, "tcagan-paper", f"--runs={tiny_runs}"]) == 0
    assert f"{prefix}/regularized/ssim" in capsys.readouterr().out


@pytest.mark.parametrize(
    "path", sorted(CONFIGS.glob("[fst]*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_every_packaged_config_builds(path, tiny_runs, tmp_path):
    config = load_config(path)
    variants = [changes for changes in config.pop("variants", {}).values() if "extends" not in changes]
    for changes in variants[:9] or [{}]:
        settings = changes | {"data.root": "unused"}
        if path.parent.name == "tcagan":
            settings["model.substitutes.names"] = [str(tiny_runs / "substitute-paper")]
        if (path.parent.name, path.stem) == ("tcagan", "strong-cpu"):
            settings["model.generator.name"] = str(tiny_runs / "tcagan-paper")
        if path.stem.startswith("identity"):
            settings |= {"model.recognisers.names": ["check"], "model.steps.recogniser.name": "check"}
        network = Training(override(config, settings), Run(tmp_path)).model.exported()
        drawn = getattr(network, "output_size", network.size)
        with torch.no_grad():
            assert network(torch.rand(1, 3, network.size, network.size)).shape[-1] == drawn


def test_variants_train_in_one_call_and_export_as_an_ensemble(tmp_path, celeba_folder, tiny):
    variants = {"near": {"model.pair.swapper.coverage": 0.7}, "other": {"extends": "faceswap/liae"}}
    (tmp_path / "pairs.yaml").write_text(yaml.safe_dump({"extends": "faceswap/original", "variants": variants}))
    runs, out = f"--runs={tmp_path}", tmp_path / "all.safetensors"
    assert main(["fit", f"--config={tmp_path}/pairs.yaml", f"--data={celeba_folder}", runs, *tiny["faceswap"]]) == 0
    assert main(["export", "pairs", runs, f"--out={out}"]) == 0
    assert [(member.coverage, member.code_copies) for member in load_model(out).members] == [(0.7, 1), (0.9, 2)]


def test_a_run_or_its_checkpoint_exports_a_model_that_protects_a_photo(tiny_runs, tmp_path, portrait):
    import faceveil

    run, photo = tiny_runs / "tcagan-paper", portrait(7)
    for source, name in ((run, "a.safetensors"), (run / "checkpoints" / "last.ckpt", "b.safetensors")):
        assert main(["export", str(source), f"--out={tmp_path / name}"]) == 0
        assert str(tiny_runs.parent) not in json.dumps(read_provenance(tmp_path / name))
    first, second = (faceveil.protect(photo, model=tmp_path / name) for name in ("a.safetensors", "b.safetensors"))
    assert first.tobytes() == second.tobytes() != photo.tobytes()
    assert load_model(tmp_path / "a.safetensors").trained_on == load_model(tmp_path / "b.safetensors").trained_on
    assert main(["export", str(run), f"--out={tmp_path / 'a.safetensors'}"]) == 2


def test_a_swapper_exports_to_onnx(tiny_runs, tmp_path):
    assert main(["export", str(tiny_runs / "substitute-paper"), f"--out={tmp_path / 's.onnx'}"]) == 0
    onnxruntime = pytest.importorskip("onnxruntime")
    session, faces = onnxruntime.InferenceSession(tmp_path / "s.onnx"), torch.rand(3, 3, 32, 32)
    expected = load_model(tiny_runs / "substitute-paper" / "model.safetensors")(faces)
    assert torch.allclose(torch.from_numpy(session.run(None, {"face": faces.numpy()})[0]), expected, atol=1e-4)
    assert session.get_modelmeta().custom_metadata_map["coverage"] == "0.8"


@pytest.mark.parametrize(
    ("config", "word", "named"),
    [
        ("substitute/paper", "model.optimization.lrr=1", "lrr"),
        ("substitute/paper", "model.network.sise=1", "sise"),
        ("substitute/paper", "trainer.max_epoch=1", "max_epoch"),
        ("substitute/paper", "modle.x=1", "modle"),
        ("substitute/paper", "model.optimization.lr=abc", "abc"),
        ("substitute/paper", "model.optimization.method=sgd", "model.optimization.method"),
        ("substitute/paper", "model.network.class_path=absent.Net", "absent"),
        ("substitute/paper", "data.limit=many", "data.limit"),
        ("substitute/paper", "model.network.size=50", "multiple of"),
        ("substitute/paper", "data.batch_size=0", "batch_size"),
        ("substitute/paper", "--devises", "--devises"),
        ("substitute/paper", "--devises=2", "devises"),
        ("substitute/paper", "--data=", "DATA="),
        ("substitute/papre", "--jobs=1", "substitute/paper-cpu"),
        ("tcagan/paper", "--jobs=1", "make train-substitute CONFIG=paper"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(config, word, named, fit_words, tmp_path, capsys):
    assert main(fit_words(config, tmp_path, word)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert len(line) < 700
    assert not list(tmp_path.iterdir())


def test_make_says_what_to_pass():
    made = subprocess.run(["make", "train-tcagan"], cwd=Path(__file__).parents[3], capture_output=True, text=True)
    (line,) = made.stderr.splitlines()
    assert made.returncode
    assert "DATA=" in line


def test_overrides_keep_names_as_text():
    words = ["a=007", "b=no", "c=1e-3", "--d=false", "e=12", "f=[1, 2]", "g=Ada Lovelace"]
    assert list(parse_overrides(words).values()) == ["007", "no", 0.001, False, 12, [1, 2], "Ada Lovelace"]


def test_a_training_prints_no_librarys_warning(fit_words, start_lab, tmp_path):
    output, _ = start_lab(fit_words("substitute/paper", tmp_path)).communicate(timeout=300)
    assert "Finished" in output
    assert "site-packages" not in output
