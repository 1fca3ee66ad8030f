import numpy as np
import onnx
import pytest
from PIL import Image, ImageOps
from skimage.metrics import structural_similarity

from faceveil.faces.alignment import align
from faceveil.faces.finder import find_faces


@pytest.fixture
def mirror(tmp_path):
    """A swapper that returns its input, so that D can be worked out without it."""
    ports = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", 3, 64, 64]) for name in "xy"]
    graph = onnx.helper.make_graph([onnx.helper.make_node("Identity", ["x"], ["y"])], "mirror", ports[:1], ports[1:])
    model = onnx.helper.make_model(graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.helper.set_model_props(model, {"coverage": "0.8"})
    onnx.save(model, tmp_path / "mirror.onnx")
    return tmp_path / "mirror.onnx"


def test_the_figures_match_an_independent_ssim(album, faceveil_json, mirror):
    source = album.add("a.png")
    album.protect()
    (line,) = faceveil_json("verify", source, album.out / "a.png", "--swapper", mirror).lines

    pair = [np.asarray(Image.open(path)) for path in (source, album.out / "a.png")]
    points = find_faces(pair[0])[0].points

    def similarity(size, coverage):
        crops = [align(pixels, points, size, coverage) for pixels in pair]
        return structural_similarity(*crops, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)

    assert line["max_change"] == np.abs(pair[0].astype(int) - pair[1]).max()
    assert line["faces"][0]["ssim"] == pytest.approx(similarity(128, 1), abs=2e-4)
    assert line["faces"][0]["disruption"] == pytest.approx(1 - similarity(64, 0.8), abs=2e-4)


def test_folders_are_paired_by_path_and_bad_pairs_are_named(album, headshot, faceveil_json, mirror, tmp_path):
    for name in ("a <b>/good.png", "missing.png", "other.png", "resized.png", "same.png"):
        album.add(name)
    album.add("wall.png", Image.new("RGB", (50, 50)))
    album.protect()
    (album.out / "missing.png").unlink()
    ImageOps.mirror(headshot).save(album.out / "other.png")
    headshot.reduce(2).save(album.out / "resized.png")
    headshot.save(album.out / "same.png")

    report = tmp_path / "report.html"
    result = faceveil_json("verify", album.folder, album.out, "--swapper", mirror, "--report", report)
    assert (result.status, result.statuses) == (1, ["verified", "failed", "failed", "failed", "verified", "no_face"])
    for cause in ("no protected copy", "another picture", "96 x 112", "1 face(s) are unchanged"):
        assert cause in result.messages
    assert result.lines[4]["faces"][0]["disruption"] == 0
    page = report.read_text(encoding="utf-8")
    assert page.count("data:image/") == 2 * 7
    assert "a &lt;b&gt;" in page
    assert "a <b>" not in page


def test_a_face_that_the_user_marked_is_verified(album, faceveil_json, mirror):
    wall = album.add("wall.png", Image.new("RGB", (120, 90), "grey"))
    album.protect("--face", "10,20,50,70", sources=[wall])
    (line,) = faceveil_json("verify", wall, album.out, "--swapper", mirror).lines
    assert line["faces"][0]["box"] == [10, 20, 50, 70]


def test_a_wrong_call_says_why(album, faceveil_json):
    source = album.add("a.png")
    for arguments, message in (([album.folder, source], "folder"), ([source, source, "--swapper", source], "ONNX")):
        result = faceveil_json("verify", *arguments)
        assert result.status == 2
        assert message in result.messages
