"""Every access is a fresh draw, and yet a run repeats."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
import pytest

import augkit

pytestmark = pytest.mark.filterwarnings("ignore:.*fork", "ignore:This DataLoader will create")
#: Other workers take seconds to import PyTorch.
FORKED = {"multiprocessing_context": "fork"}


def fingerprints(batches):
    return [np.asarray(example).tobytes() for features, _ in batches for example in features]


def all_differ(examples):
    return len(set(examples)) == len(examples) > 1


def test_accesses_differ_and_a_run_repeats(levels):
    def run(seed):
        data = augkit.open_dataset(levels, augment="rayleigh", seed=seed)
        copies = [pickle.loads(pickle.dumps(data)) for _ in range(2)]
        batches = [part[[3, 3, 3]] for part in (data, data, *copies)]
        return fingerprints([*batches, *data.batches(5), *data.batches(5), *data.batches(5, balanced=True)])

    assert all_differ(run(0) + run(1))
    assert run(0) == run(0)


def test_threads_never_share_a_draw(levels):
    data = augkit.open_dataset(levels, augment="rayleigh")
    with ThreadPoolExecutor(4) as threads:
        assert all_differ(fingerprints(threads.map(data.__getitem__, [[0, 0]] * 50)))


@pytest.mark.parametrize("balanced", [False, True])
def test_a_named_epoch_is_exact_whatever_the_history_batch_size_and_threads(waves, balanced):
    policy = "noise:p=0.5+stretch:p=0.5+(rayleigh|mix-shuffle)"
    first, second = (
        augkit.open_dataset(waves, augment=policy, frontend=augkit.Frontend(), crop=0.3) for _ in "ab"
    )
    second[:], list(second.batches(4))
    named = {"shuffle": True, "balanced": balanced, "seed": 5}
    expected = fingerprints(first.batches(16, epoch=2, threads=0, **named))
    assert fingerprints(second.batches(3, epoch=2, threads=3, **named)) == expected
    assert all_differ(expected + fingerprints(first.batches(16, epoch=3, **named)))
    ranks = [fingerprints(first.batches(4, epoch=2, rank=rank, world_size=2, **named)) for rank in (0, 1)]
    assert ranks == [expected[::2], expected[1::2]]
    second.set_epoch(2)
    assert fingerprints(second.batches(16, **named)) == expected


def test_one_process_can_serve_every_rank_without_naming_the_epoch(levels):
    data, orders = augkit.open_dataset(levels), []
    for _ in range(2):
        ranks = [fingerprints(data.batches(4, shuffle=True, rank=rank, world_size=2)) for rank in (0, 1)]
        assert sorted(ranks[0] + ranks[1]) == sorted(fingerprints([data[:]]))
        orders.append(tuple(ranks[0]))
    assert all_differ(orders)


def test_set_epoch_resumes_a_run(levels):
    whole, resumed = (augkit.open_dataset(levels, augment="rayleigh") for _ in "ab")
    earlier = fingerprints([whole[:]])
    for data in (whole, resumed):
        data.set_epoch(1)
    later = fingerprints([whole[:]])
    assert fingerprints([resumed[:]]) == later and all_differ(earlier + later)


def test_stored_new_rows_are_augmented_again_only_when_asked(built):
    plain = augkit.open_dataset(built)
    real = plain.column("method") == "original"
    for reaugment, expected in ((False, real), (True, np.ones_like(real))):
        features, labels = augkit.open_dataset(built, augment="rayleigh", reaugment=reaugment)[::-1]
        np.testing.assert_array_equal((features != plain[::-1][0]).any(axis=(1, 2, 3)), expected[::-1])
        np.testing.assert_array_equal(labels, plain.labels[::-1])


def test_each_rank_draws_its_own(levels, monkeypatch):
    examples = []
    for rank in "012":
        monkeypatch.setenv("RANK", rank)
        data = augkit.open_dataset(levels, augment="rayleigh")
        examples += fingerprints([data[:], pickle.loads(pickle.dumps(data))[:], *data.batches(8)])
    assert all_differ(examples)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_workers": 2, **FORKED},
        {"num_workers": 2, "persistent_workers": True, **FORKED},
        {"num_workers": 1, "multiprocessing_context": "forkserver"},
        {"num_workers": 1, "persistent_workers": True, "multiprocessing_context": "spawn"},
    ],
    ids=["no workers", "forked", "persistent", "from a fork server", "spawned"],
)
def test_a_weighted_sampler_gets_fresh_draws_in_every_epoch(levels, options):
    torch = pytest.importorskip("torch")

    def run():
        data = augkit.open_dataset(levels, augment="rayleigh")
        loader = torch.utils.data.DataLoader(data, 8, sampler=sampler, **options)
        # Seeding each epoch alike is the hardest case: the order and the workers' seeds repeat.
        return [example for _ in range(3) for example in (torch.manual_seed(0) and fingerprints(loader))]

    weights = (plain := augkit.open_dataset(levels)).class_weights()[plain.labels]
    sampler = torch.utils.data.WeightedRandomSampler(weights, 40)
    with torch.random.fork_rng():
        examples = run()
        assert len(examples) == 120 and all_differ(examples)
        assert options.get("num_workers") == 1 or run() == examples  # Those are slow to start.


def test_workers_that_open_the_set_themselves_draw_afresh(levels):
    torch = pytest.importorskip("torch")

    class Late(torch.utils.data.Dataset):
        @cached_property
        def data(self):
            return augkit.open_dataset(levels, augment="rayleigh")

        def __getitem__(self, index):
            return self.data[index]

    def run():
        generator = torch.Generator().manual_seed(0)
        loader = torch.utils.data.DataLoader(
            Late(), 2, sampler=[0] * 4, num_workers=2, generator=generator, **FORKED
        )
        return fingerprints(loader) + fingerprints(loader)

    assert all_differ(examples := run()) and run() == examples


DISTRIBUTED = """
import os, sys
import torch, augkit

data = augkit.open_dataset(sys.argv[1], augment="rayleigh")
child = os.fork()
torch.distributed.init_process_group("gloo", f"file://{sys.argv[2]}", rank=int(not child), world_size=2)
data = augkit.open_dataset(sys.argv[1], augment="rayleigh")
loader = torch.utils.data.DataLoader(data, 8, num_workers=1, multiprocessing_context="fork")
own = [example.numpy().tobytes() for _ in range(2) for features, _ in loader for example in features]
torch.distributed.all_gather_object(both := [None, None], own)
assert len(set(both[0] + both[1])) == 4 * len(data)
torch.distributed.destroy_process_group()
assert not (child and os.wait()[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks after importing torch")
def test_ranks_that_only_torch_knows_draw_their_own(levels, tmp_path):
    pytest.importorskip("torch")
    subprocess.run([sys.executable, "-c", DISTRIBUTED, levels, tmp_path / "meeting"], check=True)


def test_lightning_gets_fresh_balanced_epochs(levels):
    lightning, torch = pytest.importorskip("lightning"), pytest.importorskip("torch")
    seen = []

    class Listener(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def training_step(self, batch):
            seen.append(batch)
            return self.weight.sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    data = augkit.open_dataset(levels, augment="rayleigh")
    loader = torch.utils.data.DataLoader(data, 6, sampler=data.sampler(18), num_workers=1, **FORKED)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    lightning.Trainer(max_epochs=3, accelerator="cpu", **quiet).fit(Listener(), loader)
    labels = torch.cat([labels for _, labels in seen]).reshape(3, 18)
    assert all_differ(fingerprints(seen)) and all_differ(list(map(str, labels)))
    assert [epoch.bincount().tolist() for epoch in labels] == [[6, 6, 6]] * 3


def test_hugging_faces_trainer_gets_fresh_epochs_with_its_own_sampler(levels, tmp_path):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    pytest.importorskip("accelerate")
    seen = []

    class Listener(torch.nn.Linear):
        def forward(self, features, labels):
            seen.append((features, labels))
            return {"loss": self.weight.sum()}

    def collate(examples):
        return dict(zip(("features", "labels"), torch.utils.data.default_collate(examples), strict=True))

    data = augkit.open_dataset(levels, augment="rayleigh")
    options = {"save_strategy": "no", "use_cpu": True, "disable_tqdm": True}
    arguments = transformers.TrainingArguments(tmp_path, num_train_epochs=3, **options)
    transformers.Trainer(Listener(1, 1), arguments, collate, data).train()
    assert len(examples := fingerprints(seen)) == 3 * len(data) and all_differ(examples)
