import numpy as np
import pytest
import torch

from datamodules.fakes.codecs import block_chroma, jpeg, key_frame, predicted_frame
from datamodules.fakes.degradations import degrade, occlude, photograph
from datamodules.fakes.forger import KINDS, Forger
from datamodules.simulated_fakes import SimulatedFakesDataModule
from faceveil.errors import FaceveilError
from faceveil.faces.alignment import align
from faceveil.faces.ela import recompress
from faceveil.faces.finder import find_main_faces
from faceveil.networks.autoencoder import Autoencoder
from faceveil.transforms import blur, luminance, to_images, to_pixels


@pytest.fixture(scope="module")
def crops(portrait):
    pictures = [np.asarray(portrait(number)) for number in range(6)]
    return to_images(np.stack([align(p, f.points) for p, f in zip(pictures, find_main_faces(pictures), strict=True)]))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_changes_the_face_and_nothing_round_it(kind, crops):
    torch.manual_seed(0)
    fakes, kinds = Forger({kind: 1}, [Autoencoder(32, 0.8, [8], 8, [8, 8], [8])])(crops, crops.roll(1, 0))
    change = (fakes - crops).abs()
    assert kinds.tolist() == [KINDS.index(kind)] * 6
    assert change[..., 64:128, 56:104].mean((1, 2, 3)).min() > 1 / 255
    assert max(change[..., :16, :].max(), change[..., :4].max(), change[..., -4:].max()) == 0


def test_kinds_follow_their_shares(crops):
    _, kinds = Forger({"pasted": 2, "blurred": 1}, [])(crops, crops)
    assert [KINDS[kind] for kind in kinds] == ["pasted"] * 4 + ["blurred"] * 2


def test_a_rare_kind_reaches_small_batches(crops):
    torch.manual_seed(0)
    forger = Forger({"blurred": 1, "self_blended": 9}, [])
    kinds = torch.cat([forger(crops[:2], crops[2:4])[1] for _ in range(30)])
    assert 2 <= (kinds == KINDS.index("blurred")).sum() <= 12


@pytest.mark.parametrize("shares", [{}, {"morphed": 1}, {"pasted": -1, "blurred": 2}, {"swapped": 1}])
def test_impossible_shares_are_refused(shares):
    with pytest.raises(FaceveilError, match="shares"):
        Forger(shares, [])


@pytest.mark.parametrize("video_share", [0, 1])
@pytest.mark.parametrize("seed", range(3))
def test_both_classes_are_degraded_and_protected_alike(seed, video_share, crops):
    torch.manual_seed(seed)
    twins = crops.repeat_interleave(2, 0)
    degraded = degrade(twins, 160, lambda faces: faces / 50, protected_share=0.5, video_share=video_share)
    torch.testing.assert_close(degraded[::2], degraded[1::2], atol=1.01 / 255, rtol=0)
    assert (degraded[::2].mean((1, 2, 3)) < 0.04).sum() == 3
    assert not torch.equal(degraded, twins)


@pytest.mark.parametrize("seed", range(3))
def test_both_classes_are_hidden_alike_and_keep_the_middle_of_the_face(seed):
    torch.manual_seed(seed)
    shades = torch.linspace(0.2, 1, 8).repeat_interleave(2).view(-1, 1, 1, 1).expand(-1, 3, 80, 80)
    hidden = occlude(shades)
    torch.testing.assert_close(hidden[::2], hidden[1::2])
    torch.testing.assert_close(hidden[..., 44:48, 38:42], shades[..., 44:48, 38:42])
    assert (hidden - shades).abs().amax((1, 2, 3)).min() > 0.1


def test_any_draw_gives_a_valid_picture_from_a_single_pair(crops):
    for seed in range(60):
        torch.manual_seed(seed)
        degraded = degrade(photograph(crops[:2]), 240, video_share=seed % 2)
        assert degraded.shape == (2, 3, 240, 240)
        assert 0 <= degraded.min() < degraded.max() <= 1


@pytest.mark.parametrize("quality", [30, 75])
def test_the_batched_jpeg_imitates_libjpeg(quality, crops):
    real = to_images(recompress(to_pixels(crops)[0], quality)[None])
    imitated = jpeg(crops[:1], torch.full((1, 1, 1, 1), float(quality)))
    assert (imitated - real).abs().mean() < 0.3 * (crops[:1] - real).abs().mean()


@pytest.mark.parametrize(("codec", "fine", "coarse"), [(predicted_frame, 18, 36), (key_frame, 95, 20)])
def test_a_coarser_video_loses_more_and_keeps_its_colour(codec, fine, coarse, crops):
    coded = codec(crops[:1].repeat(2, 1, 1, 1), torch.tensor([fine, coarse]).float().view(2, 1, 1, 1))
    errors = luminance(coded - crops[:1]).abs().mean((1, 2, 3))
    assert 0 < 1.5 * errors[0] < errors[1] < 6 / 255
    assert (coded - crops[:1]).mean((2, 3)).abs().max() < 2 / 255


def test_blocks_of_colour_leave_the_luma(crops):
    blocked = block_chroma(0.25 + crops / 2)
    chroma = blocked - luminance(blocked)
    torch.testing.assert_close(luminance(blocked), luminance(0.25 + crops / 2))
    torch.testing.assert_close(chroma[..., ::2, ::2], chroma[..., 1::2, 1::2])


def test_a_face_drawn_from_the_original_is_sharper_than_its_softened_picture(crops):
    torch.manual_seed(0)
    soft = blur(crops, 2.5)
    fakes, _ = Forger({"rendered": 1}, [])(soft, crops, crops)
    before, after = ((each - blur(each, 1.5))[..., 64:112, 56:104].abs().mean((1, 2, 3)) for each in (soft, fakes))
    assert (after > 1.5 * before).all()
    assert torch.equal(fakes[..., :16, :], soft[..., :16, :])


def test_coded_faces_come_from_a_coarser_cache_of_the_same_splits(celeba_folder):
    data = SimulatedFakesDataModule(str(celeba_folder), {"pasted": 1}, coded_share=1, cache_quality=98, batch_size=2)
    assert data.coded.faces.path.stat().st_size < data.faces.path.stat().st_size / 2
    assert data.coded.trained_on == data.trained_on
    with pytest.raises(FaceveilError, match="video_share must lie"):
        SimulatedFakesDataModule(str(celeba_folder), {"pasted": 1}, video_share=2)


def test_the_frames_of_a_clip_differ_and_keep_its_label(celeba_folder):
    first, second = SimulatedFakesDataModule(str(celeba_folder), {"pasted": 1}, batch_size=4).clips(2)
    assert first["clip"].tolist() == second["clip"].tolist()
    assert (len(first["clip"].unique()), first["label"].tolist()) == (8, (first["clip"] % 2).tolist())
    assert 0 < (first["image"] - second["image"]).abs().mean() < 0.1


def test_training_fakes_are_fresh_and_held_out_ones_are_fixed(celeba_folder):
    data = SimulatedFakesDataModule(str(celeba_folder), {"pasted": 1, "self_blended": 1}, batch_size=4)
    first, second = (next(iter(data.train_dataloader())) for _ in range(2))
    assert first["label"].tolist() == [0, 1] * 4
    assert not torch.equal(first["image"], second["image"])
    assert torch.equal(*(next(iter(data.val_dataloader()))["image"] for _ in range(2)))


def test_further_draws_degrade_the_held_out_faces_anew(celeba_folder):
    data = SimulatedFakesDataModule(str(celeba_folder), {"pasted": 1}, batch_size=4, held_out_draws=4)
    real = torch.cat([batch["image"][::2] for batch in data.val_dataloader()])
    assert len(real.unique(dim=0)) == 4 * len(data.splits["val"])
