import json
import pathlib

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from faceveil.attacks.protector import Protector
from faceveil.errors import FaceveilError
from faceveil.model_file import BUNDLED, bundled_names, load_model, read_provenance, save_model
from faceveil.networks.autoencoder import Autoencoder
from faceveil.networks.generator import Generator


@pytest.fixture
def saved(tmp_path):
    torch.manual_seed(0)
    path, network = tmp_path / "model.safetensors", Autoencoder(32, 0.9, [16, 32], 16, [16, 16], [16])
    network.trained_on = frozenset({"abc"})
    save_model(network, path, {"steps": 3})
    return path, network


@pytest.mark.parametrize(
    ("precision", "share", "tolerance"), [("float32", 1, 1e-6), ("float16", 0.55, 2e-3), ("int8", 0.35, 2e-2)]
)
def test_a_model_comes_back_as_it_was(saved, precision, share, tolerance):
    path, network = saved
    full_size, faces = path.stat().st_size, torch.rand(2, 3, 32, 32)
    save_model(network, path, {"steps": 3}, precision)
    loaded = load_model(path, Autoencoder)
    assert path.stat().st_size <= share * full_size
    assert torch.allclose(loaded(faces), network(faces), atol=tolerance)
    assert (loaded.size, loaded.coverage, loaded.trained_on) == (32, 0.9, {"abc"})
    assert read_provenance(path)["steps"] == 3


def test_a_protector_carries_its_substitute(saved):
    path, substitute = saved
    protector, crops = Protector(Generator(40, [8, 8]), substitute), torch.rand(1, 3, 40, 40)
    save_model(protector, path)
    assert (load_model(path)(crops) - protector(crops)).abs().mean() < 1e-4
    assert (load_model(path)(crops) - Protector(protector.generator)(crops)).abs().mean() > 1e-2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": "99"}, "upgrade"),
        ({"network": json.dumps({"architecture": "os.system", "arguments": {}})}, "unknown architecture"),
        ({"network": json.dumps({"architecture": "Autoencoder", "arguments": {}})}, "damaged"),
        ({"network": "{"}, "damaged"),
    ],
)
def test_altered_metadata_is_refused(saved, change, message):
    path, _ = saved
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    save_file(load_file(path), path.with_name("altered"), metadata | change)
    with pytest.raises(FaceveilError, match=message):
        load_model(path.with_name("altered"))


def test_cut_foreign_and_wrong_files_are_refused_and_run_no_code(saved, tmp_path):
    path, _ = saved

    class Payload:
        def __reduce__(self):
            return pathlib.Path.touch, (tmp_path / "ran",)

    torch.save(Payload(), tmp_path / "pickle")
    save_file({"weight": torch.zeros(1)}, tmp_path / "foreign")
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-10])
    for name in ("pickle", "foreign", "cut"):
        with pytest.raises(FaceveilError, match="not a Faceveil model"):
            load_model(tmp_path / name)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(FaceveilError, match="a Protector is needed"):
        load_model(path, Protector)


def test_the_bundled_models_open_and_keep_to_their_size():
    assert bundled_names() == ["detector", "ela", "paper", "stand-in", "strong", "substitutes"]
    sizes = [path.stat().st_size for path in BUNDLED.glob("*.safetensors")]
    assert max(sizes) <= 16e6
    assert sum(sizes) <= 40e6
    for name in bundled_names():
        assert load_model(name).trained_on
