"""Open any detector by one name."""

from pathlib import Path

from experiments.runs import load_run
from faceveil.networks.detectors import Detector
from faceveil.networks.detectors.published import LOADERS, load_published


def open_detector(source: str) -> Detector:
    """Load a bundled detector, a run, a model file, or an authors' checkpoint given as KIND:PATH."""
    kind, colon, path = source.partition(":")
    detector = (
        load_published(kind, Path(path).expanduser()) if colon and kind in LOADERS else load_run(source, Detector)
    )
    detector.fold()
    return detector
