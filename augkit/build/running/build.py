"""Runs a stage's tasks and commits their shards, skipping those that an earlier run finished."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from augkit.build.folder.journal import Journal
from augkit.build.running.workers import Progress, Runner
from augkit.store.writer import Draft


class Build(NamedTuple):
    journal: Journal
    run: Runner
    progress: Progress

    def shards(
        self, prefix: str, stage: str, task: Callable[[int, Path], Callable[[], Draft]], rows: Sequence[int]
    ) -> dict[Path, dict[str, Any]]:
        """The receipt of each shard. `task(number, path)` writes one, of about `rows[number]` rows."""
        paths = [self.journal.folder / f"{prefix}-{number:05}.h5" for number in range(len(rows))]
        missing = [number for number, path in enumerate(paths) if path.name not in self.journal.receipts]
        total = sum(rows)
        done = total - sum(rows[number] for number in missing)
        if missing:
            self.progress(stage, done, total)
        drafts = self.run(lambda index: task(missing[index], paths[missing[index]]), len(missing))
        # Waiting for the disk takes no CPU, so it happens here while the workers go on.
        committer, commits = ThreadPoolExecutor(4), list[Future]()
        try:
            with closing(drafts):
                for index, draft in drafts:
                    commits.append(committer.submit(self.journal.commit, draft))
                    while commits and commits[0].done():
                        commits.pop(0).result()
                    self.progress(stage, done := done + rows[missing[index]], total)
            for commit in commits:
                commit.result()
        except KeyboardInterrupt:
            committer.shutdown(cancel_futures=True)
            raise
        finally:
            committer.shutdown()
        return {path: self.journal.receipts[path.name] for path in paths}
