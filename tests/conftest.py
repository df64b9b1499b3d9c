import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import augkit
from tests.sets import class_folders

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings and labels, which is not part of the project."""
    if not os.environ.get("AUGKIT_TEST_DATA"):
        pytest.skip("set AUGKIT_TEST_DATA to the folder of real audio")
    return Path(os.environ["AUGKIT_TEST_DATA"])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A set of two-channel rows with a validation split. Tests must not change it."""
    folder = tmp_path_factory.mktemp("built")
    source = class_folders(folder / "in", channels=2, a=20, b=10, c=5)
    augkit.balance(source, folder / "out", target=14, val_fraction=0.2, method=["rayleigh", "mix-shuffle"])
    return folder / "out"


@pytest.fixture
def own_copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")
