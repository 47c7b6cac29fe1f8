import os
import tempfile

import pytest
from hypothesis import settings

# Set before any worker process starts: no test downloads, or touches the user's cache.
os.environ["TDGBENCH_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TDGBENCH_CACHE", folder)
        yield
