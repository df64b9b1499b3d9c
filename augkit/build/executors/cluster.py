"""Runs the same tasks on dask.distributed, over a shared file system."""

import logging
import time
import uuid
from collections.abc import Callable, Generator
from functools import partial
from typing import Any

from augkit.build.executors.local import Tasks
from augkit.errors import AugkitError, UsageError, import_extra
from augkit.store.writer import Draft

_CONNECT_SECONDS = 15
#: Tasks in flight for each worker thread: enough to keep it busy, few enough to keep the scheduler small.
_QUEUED_PER_THREAD = 4


def connect(address: str) -> Any:
    """A client that the caller closes."""
    distributed = import_extra("distributed", "dask")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        kind = UsageError if isinstance(error, ValueError) else AugkitError
        raise kind(
            f"--scheduler {address} does not answer ({error}); give the address that `dask scheduler` "
            "printed, such as tcp://HOST:8786"
        ) from None


def run_on_cluster(client: Any, tasks: Tasks, count: int) -> Generator[tuple[int, Any]]:
    """A `Runner`, once it has its client."""
    distributed = import_extra("distributed", "dask")
    finished, numbers, submitted = distributed.as_completed(loop=client.loop), dict[Any, int](), 0
    threads, counted_at = 0, -float("inf")
    try:
        while submitted < count or numbers:
            if time.monotonic() - counted_at > 1:  # Workers come and go on a shared cluster.
                threads, counted_at = sum(client.nthreads().values()), time.monotonic()
                if not threads and not submitted:
                    logging.getLogger("augkit").info("Waiting for the scheduler's first worker.")
            while submitted < count and len(numbers) < _QUEUED_PER_THREAD * max(threads, 8):
                future = client.submit(
                    partial(_run_and_sync, tasks(submitted)), key=f"augkit-{uuid.uuid4().hex}"
                )
                numbers[future], submitted = submitted, submitted + 1
                finished.add(future)
            future = next(finished)
            yield numbers.pop(future), future.result()
    except (distributed.KilledWorker, distributed.CancelledError, distributed.comm.CommClosedError) as error:
        raise AugkitError(
            f"the cluster lost a task for good ({type(error).__name__}: {error}); check the scheduler and "
            "the workers' memory, then run the same command again to finish"
        ) from None
    finally:
        for future in numbers:
            future.release()


def _run_and_sync(task: Callable[[], Any]) -> Any:
    result = task()
    # Only the machine that wrote a file can flush its own cache.
    return result.sync() if isinstance(result, Draft) else result
