"""The checkpoints here are made up, with the key names and shapes of the published ones at a narrower width."""

import sys
from fractions import Fraction

import pytest
import torch
import torch.nn.functional as F

from faceveil.editor_victims import diffusion_autoencoder, published_editor
from faceveil.errors import FaceveilError
from faceveil.networks.editors import StarGAN
from faceveil.networks.editors.published import load_published

WIDTH = 4


def kernel(name, first, second, side, bias=0):
    weight = {f"{name}.weight": torch.randn(first, second, side, side) / (second * side**2) ** 0.5}
    return weight | ({f"{name}.bias": torch.randn(bias)} if bias else {})


def norm(name, channels):
    return {f"{name}.{part}": 0.5 + torch.rand(channels) for part in ("weight", "bias", "running_mean", "running_var")}


def trunk(conditions, replica=False):
    layers = [(0, WIDTH, 3 + conditions, 7), (3, 2 * WIDTH, WIDTH, 4), (6, 4 * WIDTH, 2 * WIDTH, 4)]
    inner = "conv_block" if replica else "main"
    layers += [(f"{block}.{inner}.{layer}", 4 * WIDTH, 4 * WIDTH, 3) for block in range(9, 15) for layer in (0, 3)]
    layers += [(15, 4 * WIDTH, 2 * WIDTH, 4), (18, 2 * WIDTH, WIDTH, 4)]
    state = {}
    for place, first, second, side in layers:
        channels = second if place in (15, 18) else first
        head, dot, last = str(place).rpartition(".")
        state |= kernel(f"{'model' if replica else 'main'}.{place}", first, second, side, channels * replica)
        state |= {} if replica else norm(f"main.{head}{dot}{int(last) + 1}", channels)
    return state


def run_trunk(state, faces, conditions):
    """The authors' trunk, by their key names and always with the batch's own statistics."""
    root, inner = ("main", "main") if "main.0.weight" in state else ("model", "conv_block")

    def step(features, head, number, operation=F.conv2d, stride=1):
        weight, bias = state[f"{head}.{number}.weight"], state.get(f"{head}.{number}.bias")
        features = operation(features, weight, bias, stride, (weight.shape[-1] - 1) // 2)
        affine = {part: state.get(f"{head}.{number + 1}.{part}") for part in ("weight", "bias")}
        return F.instance_norm(features, **affine)

    features = torch.cat([2 * faces - 1, conditions[:, :, None, None].expand(-1, -1, *faces.shape[2:])], 1)
    for number in (0, 3, 6):
        features = step(features, root, number, stride=2 if number else 1).relu()
    for block in (f"{root}.{number}.{inner}" for number in range(9, 15)):
        features = features + step(step(features, block, 0).relu(), block, 3)
    for number in (15, 18):
        features = step(features, root, number, F.conv_transpose2d, 2).relu()
    return features


@pytest.fixture
def saved(tmp_path):
    torch.manual_seed(0)

    def save(state):
        torch.save(state, tmp_path / "G.ckpt", _use_new_zipfile_serialization=False)
        return tmp_path / "G.ckpt"

    return save


def stargan_state():
    return trunk(5) | kernel("main.21", 3, WIDTH, 7)


def test_stargan_ignores_its_running_statistics(saved):
    state, faces, conditions = stargan_state(), torch.rand(2, 3, 32, 32), torch.eye(5)[:2]
    expected = F.conv2d(run_trunk(state, faces, conditions), state["main.21.weight"], padding=3).tanh()
    edited = load_published("stargan", saved(state))(faces, conditions)
    torch.testing.assert_close(edited, (expected + 1) / 2, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("replica", "heads"), [(False, ("img_reg", "attetion_reg")), (True, ("color_top", "au_top"))])
def test_both_forms_of_ganimation(saved, replica, heads):
    state = trunk(17, replica) | kernel(f"{heads[0]}.0", 3, WIDTH, 7) | kernel(f"{heads[1]}.0", 1, WIDTH, 7)
    faces, units = torch.rand(2, 3, 32, 32), torch.rand(2, 17)
    colour, mask = (F.conv2d(run_trunk(state, faces, units), state[f"{head}.0.weight"], padding=3) for head in heads)
    expected = mask.sigmoid() * faces + (1 - mask.sigmoid()) * (colour.tanh() + 1) / 2
    path = saved({f"module.{name}": tensor for name, tensor in state.items()})
    torch.testing.assert_close(load_published("ganimation", path)(faces, units), expected, atol=1e-4, rtol=0)
    assert published_editor("ganimation", str(path)).attributes == ()


@pytest.mark.parametrize("inject", [0, 1])
def test_attgan_with_and_without_injection(saved, inject):
    widths, state = [WIDTH << level for level in range(5)], {}
    for level, (before, after) in enumerate(zip([3, *widths], widths, strict=False)):
        state |= kernel(f"enc_layers.{level}.layers.0", after, before, 4) | norm(f"enc_layers.{level}.layers.1", after)
    for level, before in enumerate([16 * WIDTH + 13, 24 * WIDTH + 13 * inject, 8 * WIDTH, 4 * WIDTH]):
        after = widths[4 - level]
        state |= kernel(f"dec_layers.{level}.layers.0", before, after, 4) | norm(f"dec_layers.{level}.layers.1", after)
    state |= kernel("dec_layers.4.layers.0", 2 * WIDTH, 3, 4, bias=3)
    editor = load_published("attgan", saved({"G": state}))
    assert (editor.injections, editor.training) == (inject, False)
    assert torch.equal(editor.decoder[2][1].running_var, state["dec_layers.2.layers.1.running_var"])
    assert editor.edit_all(torch.rand(1, 3, 64, 64), torch.zeros(1, 13)).shape == (1, 13, 3, 64, 64)


def test_sagan_is_told_its_attribute(saved):
    widths, state = [WIDTH << level for level in range(4)], {}
    for name, inputs, outputs in ("AMN", 4, 3), ("SAN", 3, 1):
        for level, (before, after) in enumerate(zip([inputs, *widths], widths, strict=False)):
            state |= kernel(f"{name}.conv.{3 * level}", after, before, 4 if level else 7, bias=after)
        for layers, number in [(f"{name}.resblk.{block}.layers", number) for block in range(4) for number in (0, 3)]:
            state |= kernel(f"{layers}.{number}", widths[3], widths[3], 3, bias=widths[3])
            state |= norm(f"{layers}.{number + 1}", widths[3])
        for level, (before, after) in enumerate(zip(widths[::-1], [*widths[2::-1], outputs], strict=True)):
            state |= kernel(f"{name}.deconv.{3 * level}", before, after, 7 if level == 3 else 4, bias=after)
    path = saved(state)
    assert torch.equal(load_published("sagan", path, ["Smiling"]).attention[-1].bias, state["SAN.deconv.9.bias"])
    assert published_editor("sagan", str(path), "Smiling").outputs == ("Smiling",)
    with pytest.raises(FaceveilError, match="which one attribute"):
        published_editor("sagan", str(path))


def test_a_published_editor_sees_celebas_centre_crop(saved, monkeypatch):
    victim = published_editor("stargan", str(saved(stargan_state())))
    monkeypatch.setattr(StarGAN, "edit", lambda _, images, conditions: (images, None))
    # A view whose brightness tells the row of an aligned CelebA photo, where the template's centre is row 115.2.
    rows = 115.2 + 121.5 * victim.coverage * ((torch.arange(victim.size) + 0.5) / victim.size - 0.5)
    seen = 218 * victim((rows / 218)[:, None].expand(1, 3, -1, victim.size), torch.zeros(1, 5))
    assert seen.shape == (1, 5, 3, 128, 128)
    assert (seen.min(), seen.max()) == pytest.approx((20, 197), abs=1)


@pytest.mark.parametrize("kind", ["stargan", "attgan", "sagan", "ganimation"])
def test_foreign_files_are_refused(saved, kind, tmp_path):
    for content in ({}, [1], torch.nn.Linear(2, 2).state_dict(), trunk(2), {"code": Fraction(1, 2)}):
        with pytest.raises(FaceveilError, match=r"not a published|never loads"):
            published_editor(kind, str(saved(content)), ["Smiling"])
    (tmp_path / "cut").write_bytes(saved(stargan_state()).read_bytes()[:9000])
    for name in ("cut", "absent"):
        with pytest.raises(FaceveilError, match=name):
            published_editor(kind, str(tmp_path / name))


def test_the_diffusion_autoencoder_is_deterministic(tmp_path):
    network = pytest.importorskip("diffusers").AutoencoderKL(block_out_channels=(4,), norm_num_groups=2)
    network.save_pretrained(tmp_path)
    victim, faces = diffusion_autoencoder(str(tmp_path), side=16), torch.rand(5, 3, 16, 16)
    expected = network.decode(network.encode(2 * faces - 1).latent_dist.mean).sample.clamp(-1, 1) / 2 + 0.5
    torch.testing.assert_close(victim(faces)[:, 0], expected, atol=1e-4, rtol=0)
    (tmp_path / "empty").mkdir()
    with pytest.raises(FaceveilError, match="cannot load the autoencoder"):
        diffusion_autoencoder(str(tmp_path / "empty"))


def test_without_diffusers_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "diffusers", None)
    with pytest.raises(FaceveilError, match="pip install diffusers"):
        diffusion_autoencoder()
