import pytest
from skimage import data

from faceveil.model_file import load_model
from faceveil.transforms import resize, to_images


@pytest.mark.parametrize("name", ["paper", "strong"])
def test_a_bundled_generator_has_not_collapsed_to_a_wash(name):
    generator = load_model(name).generator
    face = resize(to_images(data.astronaut()[None, 35:205, 140:310].copy()), generator.size)
    assert generator(face).std((2, 3)).min() > generator.epsilon / 3
