"""Gets tasks done: from the cache, in this process, or on several cores."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ddplint.analysis.cache import Cache
from ddplint.analysis.tasks import FileTask, ProgramTask, Result, Task
from ddplint.places import Problem
from ddplint.sources import side_files
from ddplint.sources.python.store import SourceStore

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Done = tuple[Result, set[Path]]  # with all that it read

# Starting the workers takes about as long as reading this many files. A program counts as several.
_WORTH_SPREADING = 20
_FILES_PER_PROGRAM = 10
_DIED = "internal error, so it wasn't fully linted; please report it: the process that read it died"
_store: SourceStore | None = None  # a worker's own


class Workers:
    def __init__(
        self, store: SourceStore, jobs: int, cache: Cache, progress: Callable[[int, int], None] | None
    ) -> None:
        self._store = store
        self._jobs = jobs
        self._cache = cache
        self._progress = progress
        self._pool: ProcessPoolExecutor | None = None
        self._done = self._total = 0

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def results(self, tasks: Sequence[Task]) -> list[Result]:
        cached = [self._cache.get(task) for task in tasks]
        results = {at: result for at, result in enumerate(cached) if isinstance(result, Result)}
        missing = [at for at in range(len(tasks)) if at not in results]
        self._total += len(missing)
        for at, (result, read) in zip(missing, self._perform([tasks[at] for at in missing]), strict=True):
            results[at] = result
            for path in read:
                side_files.record(path)
            if result.is_sound:
                self._cache.put(tasks[at], result, read)
            self._done += 1
            if self._progress:
                self._progress(self._done, self._total)
        return [results[at] for at in range(len(tasks))]

    def _perform(self, tasks: Sequence[Task]) -> Iterator[Done]:
        size = sum(_FILES_PER_PROGRAM if isinstance(task, ProgramTask) else 1 for task in tasks)
        if self._jobs < 2 or (size < _WORTH_SPREADING and self._pool is None):
            return (_recorded(task, self._store) for task in tasks)
        return self._spread(tasks)

    def _spread(self, tasks: Sequence[Task]) -> Iterator[Done]:
        """When a worker dies, as when memory runs out, the next tasks go one by one until one kills it."""
        from concurrent.futures import BrokenExecutor

        at, is_searching = 0, False
        while at < len(tasks):
            batch = tasks[at : at + 1] if is_searching else tasks[at:]
            try:
                self._pool = self._pool or _start(min(self._jobs, len(tasks)), self._store)
                for done in self._pool.map(_in_worker, batch, chunksize=1 + len(batch) // (32 * self._jobs)):
                    at += 1
                    yield done
            except BrokenExecutor:
                self.__exit__()  # its threads have to end before the next fork
                self._pool = None
                if is_searching:
                    yield Result(problems=(Problem(tasks[at].path, None, _DIED),), is_sound=False), set()
                    at += 1
                is_searching = not is_searching
            except (OSError, NotImplementedError):  # a sandbox may have no semaphores, or allow no fork
                self._jobs = 1
                yield from (_recorded(task, self._store) for task in tasks[at:])
                return


def _recorded(task: Task, store: SourceStore) -> Done:
    with side_files.recording() as read:
        if isinstance(task, FileTask) and not (task.aliases or task.may_train):
            file = store.load(task.path)  # it only has to parse, so the engine isn't imported
            return Result(problems=(file,) if isinstance(file, Problem) else tuple(file.problems)), read
        from ddplint.analysis.performing import perform

        return perform(task, store), read


def _start(jobs: int, store: SourceStore) -> ProcessPoolExecutor:
    import multiprocessing
    import sys
    from concurrent.futures import ProcessPoolExecutor

    import ddplint.analysis.performing  # noqa: F401 (forked workers inherit the import)

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    return ProcessPoolExecutor(jobs, context, _prepare_worker, (dict(store.overlay),))


def _prepare_worker(overlay: dict[Path, bytes]) -> None:
    import multiprocessing
    import signal
    import threading

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _store
    gc.disable()
    _store = SourceStore(overlay)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _in_worker(task: Task) -> Done:
    assert _store is not None
    return _recorded(task, _store)
