"""Makes batches on threads while the trainer works. The kernels release the GIL."""

import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any


class Prefetcher:
    """Keeps track of the epochs that are under way, so that any thread can `close` them."""

    def __init__(self) -> None:
        self.closed = False
        self._pools: weakref.WeakSet[ThreadPoolExecutor] = weakref.WeakSet()

    def __reduce__(self) -> tuple[Any, ...]:
        return Prefetcher, (), {"closed": self.closed}

    def map[T, U](self, make: Callable[[T], U], jobs: Iterable[T], threads: int) -> Generator[U]:
        """The results in order, at most one job more than `threads` ahead. `close` cuts them short."""
        if not threads:
            yield from map(make, jobs)
            return
        pool, ahead = ThreadPoolExecutor(threads, "augkit-loader"), deque[Future[U]]()
        self._pools.add(pool)
        try:
            for job in jobs:
                ahead.append(pool.submit(make, job))
                if len(ahead) > threads + 1:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        except CancelledError, RuntimeError:
            if not self.closed:
                raise
        finally:
            pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self.closed = True
        for pool in list(self._pools):
            pool.shutdown(cancel_futures=True)
