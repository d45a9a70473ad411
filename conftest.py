"""Settings and fixtures shared by every test in a checkout."""

import os
from collections.abc import Generator
from pathlib import Path

import pytest
from hypothesis import settings

# Each worker has a core. Linear algebra on more threads than that only spins.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data() -> Path:
    """The folder of outside answers and real measurements, which the project may not redistribute."""
    folder = os.environ.get("FITGATE_REFERENCE_DATA")
    if not folder:
        pytest.skip("FITGATE_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder).resolve()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--no-skips", action="store_true", help="fail a test that would skip, as CI does")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.skipped and item.config.getoption("no_skips"):
        report.outcome = "failed"
    return report
