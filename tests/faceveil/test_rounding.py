import numpy as np

from faceveil.photos.photo import Photo, add_change


def test_a_grey_ramp_is_added_in_thirds_of_a_level_and_zero_stays_zero():
    photo = Photo(np.full((1, 200, 3), (180, 140, 120), np.uint8), "RGB")
    ramp = np.linspace(0, 7.98, 200, dtype=np.float32)[None, :, None].repeat(3, 2)
    change = add_change(photo, photo.samples, ramp).astype(int) - photo.samples
    assert np.diff(change.sum(2)).max() == 1
    assert not change[0, 0].any()
    assert change.max() == 8
