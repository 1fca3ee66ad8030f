import pytest

from experiments.tracking import MetricsFile


@pytest.fixture(scope="session")
def logged():
    """Return a function that gives a run's values of one metric, by step."""

    def read(run, metric):
        return {int(row["step"]): float(row["value"]) for row in MetricsFile(run).rows() if row["metric"] == metric}

    return read
