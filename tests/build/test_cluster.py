import os
import signal

import pytest

import augkit
from tests.copies.test_copies import scene, write
from tests.sets import assert_same_rows, class_folders, manifest_of, run

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as connected:
        yield connected


def test_the_command_gives_the_rows_of_a_local_run(client, tmp_path):
    class_folders(tmp_path / "in", a=9, b=4)
    arguments = "balance", "in", "--target", 20, "--folds", 2, "-m", "mix-shuffle", "-m", "noise+room"
    run(*arguments, "-o", "local", cwd=tmp_path)
    run(*arguments, "-o", "cluster", "--scheduler", client.scheduler.address, cwd=tmp_path)
    assert_same_rows(tmp_path / "local", tmp_path / "cluster")
    class_folders(tmp_path / "in", c=3)
    augkit.balance(out=tmp_path / "local", update=True)
    assert augkit.balance(out=tmp_path / "cluster", update=True, client=client).classes == ["a", "b", "c"]
    assert_same_rows(tmp_path / "local", tmp_path / "cluster")


def test_workers_find_the_copies_that_a_local_run_finds(client, tmp_path):
    write(tmp_path / "in/train/a", one=scene(0), two=scene(1))
    write(tmp_path / "in/test/a", copy=scene(0)[2222:] / 3, three=scene(2))
    for out, options in {"local": {}, "cluster": {"client": client}}.items():
        notices = augkit.extract(tmp_path / "in", tmp_path / out, **options).notices
        assert any(
            "1 copied recording, such as train/a/one.wav and test/a/copy.wav" in text for text in notices
        )


def test_a_worker_killed_midway_changes_nothing(client, tmp_path):
    source, options = (
        class_folders(tmp_path / "in", seconds=4, a=30, b=10),
        {"target": 400, "method": "speed"},
    )
    victims = [next(iter(client.run(os.getpid).values()))]

    def kill_one(stage, done, total):
        if stage == "Making new rows" and 0 < done < total / 2 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    augkit.balance(source, tmp_path / "cluster", client=client, progress=kill_one, **options)
    augkit.balance(source, tmp_path / "local", **options)
    assert not victims
    assert manifest_of(tmp_path / "cluster")["shards"] == manifest_of(tmp_path / "local")["shards"]
    assert not list((tmp_path / "cluster").rglob("*.part"))


def test_a_workers_error_arrives_as_it_is(client, tmp_path):
    source = class_folders(tmp_path / "in", a=2)
    with pytest.raises(augkit.DataError, match="NaN"):
        augkit.balance(
            source, tmp_path / "out", target=4, client=client, method=lambda y, rate: y * float("nan")
        )
