import io
import json
from types import SimpleNamespace

import pillow_heif
import pytest
import torch
from PIL import Image
from skimage import data

from faceveil.attacks.protector import Protector
from faceveil.cli import main
from faceveil.model_file import save_model
from faceveil.networks.generator import Generator

pillow_heif.register_heif_opener()


@pytest.fixture(scope="session")
def headshot():
    """A small picture that is not square; its face is at about (45, 45, 135, 160)."""
    return Image.fromarray(data.astronaut()[20:244, 135:327])


@pytest.fixture(scope="session")
def loud_model(tmp_path_factory):
    """An untrained model that uses its whole epsilon, in colour, up to the crop's border."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        generator = Generator(widths=(4, 8), full_resolution=False)
    generator.head.weight.data *= 3
    path = tmp_path_factory.mktemp("model") / "loud.safetensors"
    save_model(Protector(generator), path)
    return path


@pytest.fixture
def faceveil_json(capsys):
    """Run the command with --json."""

    def run(*arguments):
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        lines = [json.loads(line) for line in printed.out.splitlines()]
        return SimpleNamespace(
            status=status, lines=lines, statuses=[line["status"] for line in lines], messages=printed.err
        )

    return run


@pytest.fixture
def album(tmp_path, headshot, loud_model, faceveil_json):
    """A folder to fill with `add` and to `protect` into `out`."""
    folder, out = tmp_path / "album", tmp_path / "out"
    folder.mkdir()

    def add(name, picture=headshot, **options):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(picture, bytes):
            path.write_bytes(picture)
        else:
            picture.copy().save(path, **options)
        return path

    def encoded(picture=headshot, kind="JPEG", **options):
        buffer = io.BytesIO()
        picture.copy().save(buffer, kind, **options)
        return buffer.getvalue()

    def protect(*options, sources=(folder,), out=out):
        return faceveil_json("protect", *sources, "--out", out, "--model", loud_model, *options)

    return SimpleNamespace(folder=folder, out=out, add=add, encoded=encoded, protect=protect)
