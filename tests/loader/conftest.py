import pytest

import augkit
from tests.sets import class_folders


@pytest.fixture(scope="package")
def sounds(tmp_path_factory):
    return class_folders(tmp_path_factory.mktemp("sounds"), seconds=0.5, a=12, b=6, c=4)


@pytest.fixture(scope="package")
def levels(sounds, tmp_path_factory):
    """A set of real rows only, as log-mel."""
    augkit.extract(sounds, out := tmp_path_factory.mktemp("sets") / "levels", val_fraction=0.25)
    return out


@pytest.fixture(scope="package")
def waves(sounds, tmp_path_factory):
    """The same rows, as samples."""
    augkit.extract(
        sounds, out := tmp_path_factory.mktemp("sets") / "waves", val_fraction=0.25, features="waveform"
    )
    return out
