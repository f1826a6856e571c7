"""Spreading texts over one machine's cores."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 16
"""Texts in flight for each worker: enough that one long text leaves the others work."""
_function: Callable[[Any], Any]


def share_cores(workers: int) -> tuple[int, int]:
    """How many processes to start, and how many threads each may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    workers = min(workers, len(affinity(0)) if affinity else os.cpu_count() or 1)
    return workers, max(1, torch.get_num_threads() // workers)


def _start(function: Callable[[Any], Any], threads: int, lifeline: Connection) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers for Ctrl-C
    torch.set_num_threads(threads)
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _end_with(lifeline: Connection) -> None:
    """Its other end closes when the parent gives up, or dies."""
    wait([lifeline])
    os._exit(1)


def _call(item: Any) -> Any:
    return _function(item)


@contextmanager
def mapping(
    function: Callable[[Item], Result], workers: int
) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
    """Yield a `map`, in order. `function` is sent to each process once, so it may keep a model."""
    if workers == 1:
        yield partial(map, function)
        return
    workers, threads = share_cores(workers)
    # numpy and the tokenizer size their own pools when a worker imports them.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    context = get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with held, ProcessPoolExecutor(workers, context, _start, (function, threads, lifeline)) as pool:
        try:
            yield partial(_in_order, pool, _AHEAD * workers)
        except BrokenProcessPool as error:
            raise OSError("a worker was killed, perhaps for lack of memory; try fewer.") from error
        except BaseException:
            held.close()  # or the pool would wait for the texts in hand
            raise


def _in_order(pool: ProcessPoolExecutor, ahead: int, items: Iterable[Any]) -> Iterator[Any]:
    pending: deque[Future] = deque()
    for item in items:
        pending.append(pool.submit(_call, item))
        while pending and (pending[0].done() or len(pending) >= ahead):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
