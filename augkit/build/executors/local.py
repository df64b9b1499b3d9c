"""Runs tasks on this machine's cores."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any

from augkit.errors import AugkitError

#: Makes task number i, which is a picklable call. Tasks are made as they are needed, to keep memory flat.
Tasks = Callable[[int], Callable[[], Any]]
#: Runs `count` tasks, and yields (number, result) as they finish. Closing it abandons the rest.
Runner = Callable[[Tasks, int], Generator[tuple[int, Any]]]

_inherited: Tasks


def run_locally(workers: int, tasks: Tasks, count: int) -> Generator[tuple[int, Any]]:
    """A `Runner`, once it has its number of workers."""
    if min(workers, count) <= 1:
        yield from ((number, tasks(number)()) for number in range(count))
        return
    with ExitStack() as stack:
        pool, run = _pool(min(workers, count), tasks, stack)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)  # About BLAS's idle threads.
                numbers = {pool.submit(run, number): number for number in range(count)}
            for future in as_completed(numbers):
                yield numbers.pop(future), future.result()
        except BrokenExecutor:
            raise AugkitError(
                "a worker process died, perhaps for lack of memory; run the same command again to finish, "
                "with fewer --workers if it recurs"
            ) from None


def _pool(workers: int, tasks: Tasks, stack: ExitStack) -> tuple[Executor, Callable[[int], Any]]:
    """Forked processes where that is safe: they start at once and inherit the tasks. Elsewhere, threads."""
    in_charge = threading.current_thread() is threading.main_thread()
    if sys.platform != "linux" or not in_charge or multiprocessing.current_process().daemon:
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        return threads, lambda number: tasks(number)()
    lifeline, parents_end = os.pipe()
    context = multiprocessing.get_context("fork")
    processes = ProcessPoolExecutor(workers, context, _start_worker, (tasks, lifeline, parents_end))
    stack.callback(processes.shutdown)
    stack.callback(os.close, lifeline)
    stack.callback(os.close, parents_end)
    return processes, _run_inherited


def _start_worker(tasks: Tasks, lifeline: int, parents_end: int) -> None:
    global _inherited
    _inherited = tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A user's method may call it, and its threads do not survive a fork.
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)

    def leave_with_parent() -> None:
        os.read(lifeline, 1)  # Returns when the parent closes its end, or is killed.
        os._exit(0)

    os.close(parents_end)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _run_inherited(number: int) -> Any:
    return _inherited(number)()
