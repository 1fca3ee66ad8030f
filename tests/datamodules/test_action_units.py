import pytest

from datamodules.action_units import read_action_units
from faceveil.errors import FaceveilError

PICTURES = ["img/000002.jpg", "img/000007.jpg", "img/000009.jpg"]
EXPECTED = {"img/000002.jpg": [0.5, 0], "img/000009.jpg": [1, 0.2]}
FRAMES = "frame, success, AU01_r, AU12_r, AU12_c\n1, 1, 0.00, 2.50, 1\n2, 0, 0, 0, 0\n3, 1, 1.00, 5.00, 1\n"


def read(path, text=None):
    if text is not None:
        path.write_text(text, encoding="utf-8", newline="")
    return read_action_units(path, ["AU12", "AU01"], PICTURES)


@pytest.mark.parametrize(
    "text",
    [
        FRAMES,
        "\ufeff" + FRAMES.replace("\n", "\r\n").replace(", ", ",") + ",,,,\r\n",
        "image,AU01_r,AU12_r\n000009.jpg,1,5\nC:\\celeba\\000002.jpg,0,2.5\n000500.jpg,3,3\n",
        "AU01_r;AU12_r;Image\n0;2.5;2\n1;5;9\n",
    ],
)
def test_one_csv(tmp_path, text):
    assert read(tmp_path / "units.csv", text) == EXPECTED


def test_a_csv_for_each_picture(tmp_path):
    (tmp_path / "000002.csv").write_text("face, confidence, AU01_r, AU12_r\n0, 0.98, 0, 2.5\n1, 0.4, 4, 4\n")
    (tmp_path / "000009.csv").write_text("frame, success, AU01_r, AU12_r\n1, 1, 1, 5\n")
    (tmp_path / "._000009.csv").write_bytes(b"\0\5\26\7")
    assert read(tmp_path) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FRAMES.replace("AU12_r", "AU13_r"), "column AU12_r"),
        (FRAMES.replace("2.50", "2,50"), "line 2"),
        (FRAMES.replace("5.00", "nan"), "line 4"),
        (FRAMES.rpartition("3, 1")[0], "frames 1 to 3"),
        ("image,AU01_r,AU12_r\nother.jpg,1,5\n", "none of the data set's pictures"),
        ("AU01_r,AU12_r\n2,2\n", "whose each row is"),
        (None, "does not exist"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, cause):
    with pytest.raises(FaceveilError, match=cause):
        read(tmp_path / "units.csv", text)
