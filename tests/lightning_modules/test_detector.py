import csv

import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from datamodules.muct import MuctDataModule
from datamodules.simulated_fakes import SimulatedFakesDataModule
from experiments.config import CONFIGS
from experiments.lab import main
from experiments.runs import open_detector
from faceveil.model_file import model_path
from faceveil.networks.detectors import Backbone, CapsuleForensics, EfficientNet
from faceveil.networks.detectors.pretrained import load_pretrained
from lightning_modules.parts.calibration import fit_calibration

QUIET = ["trainer.enable_progress_bar=false", "trainer.precision=32-true", "trainer.accelerator=cpu"]

ONE_STEP = ["data.batch_size=2", "data.batches_per_epoch=1", "trainer.max_epochs=1", "data.identity_range=[0, 1]"]
ONE_STEP += ["data.validation_limit=2"]
WITHOUT_MODELS = ["data.swappers=null", "data.shares.swapped=0", "data.protector=null"]


def fit(config, data, runs, *settings):
    return main(["fit", f"--config={config}", f"--data={data}", f"--runs={runs}", *QUIET, *settings])


def epochs(run):
    with (run / "epochs.csv").open() as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def validation_loss(detector, muct_folder):
    (batch,) = MuctDataModule(str(muct_folder)).val_dataloader()
    return float(torch.nn.functional.binary_cross_entropy_with_logits(detector(batch["ela"]), batch["label"]))


@pytest.fixture
def small_timm(tmp_path):
    """Settings that put a very small timm network where a config has a ResNet."""
    save_file(timm.create_model("test_resnet").state_dict(), tmp_path / "test_resnet.safetensors")
    return ["model.network.name=test_resnet", f"model.pretrained={tmp_path / 'test_resnet.safetensors'}"]


def test_the_ela_network_learns_and_its_best_epoch_is_exported(muct_folder, tmp_path, capsys):
    settings = ["data.batch_size=10", "data.batches_per_epoch=20", "trainer.max_epochs=3", "model.network.width=4"]
    assert fit("ela/paper", muct_folder, tmp_path, *settings) == 0
    run, detector = tmp_path / "ela-paper", open_detector("ela-paper")
    history = epochs(run)
    assert validation_loss(detector, muct_folder) == pytest.approx(
        min(epoch["val/loss"] for epoch in history), abs=0.01
    )
    assert history[-1]["train/accuracy"] > 0.7
    assert 0 < history[0]["seconds"] < history[-1]["seconds"]
    assert main(["test", "ela-paper"]) == 0
    assert "test/accuracy" in capsys.readouterr().out
    assert {"curves", "val-roc", "val-confusion", "test-confusion"} <= {path.stem for path in (run / "plots").iterdir()}


def test_training_stops_when_the_loss_does_not_fall(muct_folder, tmp_path):
    settings = ["data.batch_size=2", "data.batches_per_epoch=1", "model.optimization.lr=0"]
    assert fit("ela/rgb", muct_folder, tmp_path, *settings) == 0
    assert len(epochs(tmp_path / "ela-rgb")) == 4


def test_a_frozen_backbone_sees_each_picture_once(muct_folder, tmp_path, small_timm, monkeypatch):
    seen, extract = [], Backbone.extract
    monkeypatch.setattr(Backbone, "extract", lambda self, x: seen.append(len(x)) or extract(self, x))
    assert fit("ela/resnet152", muct_folder, tmp_path, *small_timm, "data.batch_size=10", "trainer.max_epochs=2") == 0
    assert sum(seen) == 30 + 5
    before, after = (
        load_file(tmp_path / "test_resnet.safetensors"),
        open_detector("ela-resnet152").backbone.state_dict(),
    )
    assert all(torch.allclose(before[name].float(), after[name].float(), atol=1e-3) for name in after)


@pytest.mark.parametrize(
    "config", sorted({path.stem for path in (CONFIGS / "detector").iterdir()} - {"cpu", "cpu-refined"})
)
def test_each_detector_trains_and_is_calibrated(config, celeba_folder, tmp_path, small_timm):
    settings = [*ONE_STEP, "model.network.size=32", *(WITHOUT_MODELS if config != "default" else [])]
    if config == "cnn-detection":
        settings += small_timm
    elif config == "dinov2":
        settings += [
            "model.network.size=28",
            "model.network.width=64",
            "model.network.depth=1",
            "model.pretrained=null",
        ]
    elif config == "capsule":
        save_file(CapsuleForensics(vgg=16).backbone.state_dict(prefix="features."), tmp_path / "vgg16.safetensors")
        settings += [f"model.pretrained={tmp_path / 'vgg16.safetensors'}"]
    elif config == "efficientnet-b4-att":
        save_file(timm.create_model("efficientnet_b0").state_dict(), tmp_path / "efficientnet_b0.safetensors")
        settings += ["model.network.scale=0", f"model.pretrained={tmp_path / 'efficientnet_b0.safetensors'}"]
    else:
        settings += ["model.pretrained=null"]
    assert fit(f"detector/{config}", celeba_folder, tmp_path, *settings) == 0
    detector = open_detector(f"detector-{config}")
    assert detector.calibration.tolist() != [1, 0]
    assert detector.video_calibration.tolist() != [1, 0]
    assert detector.trained_on
    if "model.pretrained=null" in settings:
        weights = load_file(tmp_path / f"detector-{config}" / "model.safetensors")
        assert all(tensor.any() for name, tensor in weights.items() if name.endswith("running_mean"))


def test_muct_supplies_finer_faces_than_the_usual_crop_holds(celeba_folder, muct_folder):
    data = SimulatedFakesDataModule(str(celeba_folder), {"smoothed": 1}, None, None, str(muct_folder), 0.5, 240)
    batch = data.gather(torch.from_numpy(data.splits["train"][:4]))
    assert (data.faces.crops.shape[1], data.muct.faces.crops.shape[1]) == (160, 240)
    assert batch["image"].shape == (8, 3, 240, 240)
    assert batch["label"].tolist() == [0, 1] * 4


def test_the_cpu_recipe_keeps_its_frozen_layers_and_statistics(celeba_folder, tmp_path):
    start = tmp_path / "tf_efficientnet_b0.safetensors"
    save_file(timm.create_model("tf_efficientnet_b0").state_dict(), start)
    settings = [f"model.pretrained={start}", "model.network.size=32", "export_precision=float32"]
    assert fit("detector/cpu", celeba_folder, tmp_path, *ONE_STEP, *WITHOUT_MODELS, *settings) == 0
    load_pretrained(untrained := EfficientNet(size=32, padded_for=224), str(start))
    before, after = untrained.state_dict(), load_file(tmp_path / "detector-cpu" / "model.safetensors")
    names = ["2.0.0.convolution.weight", "5.0.2.convolution.weight", "5.0.0.norm.running_mean", "5.0.0.norm.bias"]
    moved = [not torch.equal(before[f"backbone.{name}"], after[f"backbone.{name}"]) for name in names]
    assert moved == [True, False, False, True]


def test_refining_starts_from_a_detector_and_calibrates_it_anew(celeba_folder, tmp_path):
    settings = [*ONE_STEP, *WITHOUT_MODELS, "start_from=detector", "model.network.size=32"]
    assert fit("detector/cpu-refined", celeba_folder, tmp_path, *settings) == 0
    before, after = map(load_file, [model_path("detector"), tmp_path / "detector-cpu-refined" / "model.safetensors"])
    moved = {name for name in after if not torch.equal(before[name], after[name])}
    assert {"calibration", "video_calibration", "head.1.weight"} <= moved
    assert not [name for name in moved if name.startswith("backbone.0.")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["model.pretrained=vgg16.no_such_tag"], "vgg16.no_such_tag cannot be had"),
        (["model.frozen=backbone"], "need pretrained"),
        (["model.network.framing=aligned"], "no input for framing=aligned"),
    ],
)
def test_a_wrong_setting_is_one_line(settings, message, muct_folder, tmp_path, capsys):
    assert fit("ela/paper", muct_folder, tmp_path, *settings) == 2
    assert message in capsys.readouterr().err


def test_calibration_recovers_the_true_odds():
    torch.manual_seed(0)
    logits = 6 * torch.randn(20000)
    labels = torch.bernoulli((0.5 * logits - 1).sigmoid())
    assert fit_calibration(logits, labels, 1).tolist() == pytest.approx([0.5, -1], abs=0.06)


@given(st.integers(0, 999), st.floats(-2, 30), st.sampled_from([0, 0.02, 0.2]))
def test_calibration_keeps_the_order_and_the_limit_on_false_alarms(seed, separation, limit):
    labels = torch.arange(200) % 2
    logits = torch.randn(200, generator=torch.Generator().manual_seed(seed)) + separation * labels
    slope, offset = fit_calibration(logits, labels, limit)
    assert 0 < slope < 100
    assert ((slope * logits + offset)[labels == 0] >= 0).sum() <= limit * 100


def test_two_processes_validate_on_each_face_once(muct_folder, tmp_path, start_lab):
    settings = ["data.batch_size=4", "data.batches_per_epoch=3", "trainer.max_epochs=1", "model.network.width=4"]
    process = start_lab(
        ["fit", "--config=ela/paper", f"--data={muct_folder}", f"--runs={tmp_path}", "--devices=2", *QUIET, *settings]
    )
    try:
        output, _ = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, output
    loss = validation_loss(open_detector(str(tmp_path / "ela-paper")), muct_folder)
    assert epochs(tmp_path / "ela-paper")[0]["val/loss"] == pytest.approx(loss, abs=2e-4)
