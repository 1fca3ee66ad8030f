import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from faceveil.errors import FaceveilError
from faceveil.networks.editors import AttGAN, GANimation, SaGAN, StarGAN
from faceveil.networks.editors.base import ACTION_UNITS

NAMES = ["Black_Hair", "Blond_Hair", "Male"]
TINY = {StarGAN: {"blocks": 1}, GANimation: {"blocks": 1}, SaGAN: {"blocks": 1, "halvings": 2}, AttGAN: {"depth": 3}}


def tiny(kind, names=NAMES, **more):
    torch.manual_seed(0)
    return kind(names, size=16, width=4, **TINY[kind], **more).freeze()


@pytest.mark.parametrize("kind", TINY)
def test_each_edit_differs_and_ignores_the_rest_of_the_batch(kind):
    editor, faces, labels = tiny(kind), torch.rand(13, 3, 16, 16), torch.randint(2, (13, 3))
    edits = editor.edit_all(faces, labels)
    assert edits.shape == (13, 3, 3, 16, 16)
    assert 0 <= edits.min() <= edits.max() <= 1
    assert not torch.equal(edits[:, 0], edits[:, 2])
    torch.testing.assert_close(editor.edit_all(faces[11:12], labels[11:12]), edits[11:12], atol=1e-5, rtol=0)


@given(st.sampled_from([(0, 0), (1, 0), (0, 1)]), st.integers(0, 1))
def test_an_edit_flips_one_attribute_and_never_asks_for_two_hair_colours(hair, male):
    labels = torch.tensor([[*hair, male]]).float()
    (requests,) = tiny(StarGAN).requests(labels)
    assert requests.diagonal().tolist() == (1 - labels[0]).tolist()
    assert requests[:, :2].sum(1).max() <= 1
    assert requests[:2, 2].tolist() == [male, male]
    assert requests[2, :2].tolist() == list(hair)


def test_attgan_doubles_only_the_edited_attribute():
    (requests,) = tiny(AttGAN).requests(torch.tensor([[1.0, 0, 1]])) - 0.5
    assert requests.tolist() == [[-1, -0.5, 0.5], [-0.5, 1, 0.5], [0.5, -0.5, -1]]


def test_sagans_models_share_nothing():
    editor, faces, labels = tiny(SaGAN), torch.rand(2, 3, 16, 16), torch.zeros(2, 3)
    before = editor.edit_all(faces, labels)
    for weight in editor.parameters():
        weight[: len(weight) // 3] *= 1.5
    labels[:, 0] = 1
    after = editor.edit_all(faces, labels)
    assert not torch.allclose(after[:, 0], before[:, 0])
    torch.testing.assert_close(after[:, 1:], before[:, 1:])


@pytest.mark.parametrize(("kind", "head", "sign"), [(GANimation, "keep.weight", 1), (SaGAN, "attention", -1)])
def test_the_masks_point_opposite_ways(kind, head, sign):
    editor, faces = tiny(kind), torch.rand(1, 3, 16, 16)
    [weight for name, weight in editor.named_parameters() if name.startswith(head)][-1].fill_(100 * sign)
    copies = editor.edit_all(faces, torch.zeros(1, 3))
    torch.testing.assert_close(copies, faces[:, None].expand_as(copies))


def test_action_units_need_no_labels_and_attributes_do():
    faces = torch.rand(1, 3, 16, 16)
    assert tiny(GANimation, ACTION_UNITS).edit_all(faces).shape[1] == 17
    with pytest.raises(FaceveilError, match="needs each face's attributes"):
        tiny(GANimation).edit_all(faces)


def test_tapered_conditions_reach_the_middle_of_the_face():
    faces = torch.rand(1, 3, 64, 64).expand(2, -1, -1, -1)

    def response(tapered):
        torch.manual_seed(0)
        edits = StarGAN(["Male"], 64, width=8, blocks=1, tapered=tapered)(faces, torch.tensor([[0.0], [1]]))
        return edits.diff(dim=0)[..., 24:40, 24:40].abs().mean()

    assert response(True) > 3 * response(False)
