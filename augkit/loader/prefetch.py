"""Makes batches on threads while the trainer works. The kernels release the GIL."""

import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Prefetcher:
    """Keeps track of the epochs that are under way, so that `close` can end their threads."""

    def __init__(self) -> None:
        self.closed = False
        self._running: weakref.WeakSet[Generator] = weakref.WeakSet()

    def __reduce__(self) -> tuple[Any, ...]:
        return Prefetcher, (), {"closed": self.closed}

    def map(self, make: Callable[[T], U], jobs: Iterable[T], threads: int) -> Generator[U, None, None]:
        """The results in order, at most one job more than `threads` ahead."""
        self._running.add(results := _prefetched(make, jobs, threads))
        return results

    def close(self) -> None:
        self.closed = True
        for results in list(self._running):
            results.close()


def _prefetched(make: Callable[[T], U], jobs: Iterable[T], threads: int) -> Generator[U, None, None]:
    if not threads:
        yield from map(make, jobs)
        return
    pool, ahead = ThreadPoolExecutor(threads, "augkit-loader"), deque[Future[U]]()
    try:
        for job in jobs:
            ahead.append(pool.submit(make, job))
            if len(ahead) > threads + 1:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
