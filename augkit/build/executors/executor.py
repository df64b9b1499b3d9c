"""Runs a stage's tasks, wherever the workers are, and reports their progress."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

from augkit.build.executors import cluster
from augkit.build.executors.local import Runner, Tasks, run_locally
from augkit.build.settings import RunSettings
from augkit.limits import usable_cpus

#: Told the stage's name, the rows that are done, and the rows in all.
Progress = Callable[[str, int, int], None]


class Executor(NamedTuple):
    runner: Runner
    progress: Progress
    #: The cores that may be used on this machine.
    workers: int
    #: Whether the tasks run on a cluster.
    remote: bool = False

    def run(
        self, stage: str, tasks: Tasks, sizes: Sequence[int], done: int = 0
    ) -> Generator[tuple[int, Any]]:
        """Yield (number, result) as tasks finish. `sizes` are their rows, and `done` a past run's."""
        total = done + sum(sizes)
        if sizes:
            self.progress(stage, done, total)
        with closing(self.runner(tasks, len(sizes))) as results:
            for number, result in results:
                yield number, result
                self.progress(stage, done := done + sizes[number], total)

    def map(self, function: Callable, items: Sequence) -> list:
        """The results in order, with no report of progress."""
        results = dict(self.runner(lambda number: partial(function, items[number]), len(items)))
        return [results[number] for number in range(len(items))]


@contextmanager
def open_executor(settings: RunSettings, client: Any, progress: Progress | None) -> Iterator[Executor]:
    """Local workers, or those of a Dask client or scheduler."""
    workers, progress = settings.workers or usable_cpus(), progress or (lambda stage, done, total: None)
    if client is not None:
        yield Executor(partial(cluster.run_on_cluster, client), progress, workers, remote=True)
    elif settings.scheduler:
        with cluster.connect(settings.scheduler) as connected:
            yield Executor(partial(cluster.run_on_cluster, connected), progress, workers, remote=True)
    else:
        yield Executor(partial(run_locally, workers), progress, workers)
