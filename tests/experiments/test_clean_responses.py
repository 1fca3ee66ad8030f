"""Keeping the substitutes' responses to clean faces must save work, and change nothing that is learned."""

import pytest
import torch
from safetensors.torch import load_file

from datamodules.faces import FaceDataModule
from experiments.lab import main
from experiments.runs import Run
from faceveil.networks.autoencoder import Autoencoder

FACES, STEPS, BATCH = 16, 20, 4


class Mirrored(FaceDataModule):
    def gather(self, rows):
        return {"image": self.images(rows).flip(3), "index": rows}


@pytest.fixture
def train(fit_words, tiny_runs, tmp_path, monkeypatch, logged):
    """Return a function that gives a run's losses and weights, and how many faces its substitutes encoded."""
    encoded, encode = [], Autoencoder.encode
    monkeypatch.setattr(Autoencoder, "encode", lambda self, faces: (encoded.append(len(faces)), encode(self, faces))[1])

    def run(name, *more):
        encoded.clear()
        settings = [f"model.substitutes.names=[{tiny_runs / 'substitute-paper'}]", f"data.batches_per_epoch={STEPS}"]
        settings += ["trainer.log_every_n_steps=1", "trainer.limit_val_batches=0", "trainer.callbacks=[]"]
        assert main(fit_words("tcagan/paper", tmp_path, f"--name={name}", *settings, *more)) == 0
        return logged(tmp_path / name, "train/loss_disruption"), load_file(Run(tmp_path / name).model), sum(encoded)

    return run


@pytest.mark.parametrize("substitutes", [1, 2])
def test_each_clean_face_is_encoded_once_and_the_same_is_learned(substitutes, train, tiny_runs, monkeypatch):
    names = ", ".join([str(tiny_runs / "substitute-paper"), "paper"][:substitutes])
    settings = f"model.substitutes.names=[{names}]", "model.substitutes_per_step=1"
    losses, weights, encoded = train("kept", *settings)
    monkeypatch.setattr("lightning_modules.clean_responses.MOST_BYTES", 0)
    plain_losses, plain_weights, plain_encoded = train("plain", *settings)
    assert (encoded, plain_encoded) == (substitutes * FACES + STEPS * BATCH, 2 * STEPS * BATCH)
    assert losses == pytest.approx(plain_losses, abs=2e-5)
    torch.testing.assert_close(weights, plain_weights, rtol=0, atol=1e-4)


@pytest.mark.parametrize("setting", ["model.augment=true", f"data.class_path={__name__}.Mirrored"])
def test_faces_that_may_vary_are_encoded_at_every_step(setting, train):
    assert train("varied", setting)[2] == 2 * STEPS * BATCH


def test_a_short_run_prepares_no_faces_that_it_will_not_meet(train):
    assert train("short", "data.batches_per_epoch=2")[2] == 2 * 2 * BATCH
