"""Where shards are scored: in this process, or on a dask.distributed cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

from deadpan.apps.score.results import RowResult
from deadpan.apps.score.shards import score_samples
from deadpan.errors import DeadpanError, InputError, require
from deadpan.predictor import CHUNKS_AT_ONCE, Predictor
from deadpan.progress import note
from deadpan.sample import Sample

Pending = Callable[[], list[RowResult]]  # waits for a shard's results

_CONNECT_SECONDS = 15
_MOST_LOCAL_WORKERS = 8  # each holds a model
_SHARDS_A_WORKER = 3


class Workers(Protocol):
    def submit(self, predictor: Predictor, samples: Sequence[Sample]) -> Pending: ...

    def capacity(self) -> int:
        """How many shards to have under way."""


class InProcess:
    def submit(self, predictor: Predictor, samples: Sequence[Sample]) -> Pending:
        return lambda: score_samples(predictor, samples)

    def capacity(self) -> int:
        return 1


class Overlapping:
    """Reads, tokenises and writes one shard while the cores run another."""

    def __init__(self, threads: ThreadPoolExecutor) -> None:
        self._threads = threads

    def submit(self, predictor: Predictor, samples: Sequence[Sample]) -> Pending:
        if predictor.is_slow:
            return InProcess().submit(predictor, samples)
        return self._threads.submit(score_samples, predictor, samples).result

    def capacity(self) -> int:
        return CHUNKS_AT_ONCE


class OnCluster:
    """The scheduler gives a dead worker's shards to another."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._submitted = 0

    def submit(self, predictor: Predictor, samples: Sequence[Sample]) -> Pending:
        from distributed import KilledWorker

        self._submitted += 1
        # Earlier shards first, since the output waits on them. One callable, so that dask does not
        # search the samples for tasks.
        future = self._client.submit(
            _Task(predictor, samples), pure=False, priority=-self._submitted
        )

        def wait() -> list[RowResult]:
            try:
                return list(future.result())
            except DeadpanError:
                raise
            except KilledWorker:
                raise DeadpanError(
                    "one shard killed every worker that took it; give the workers more memory, "
                    "then run the same command to resume"
                ) from None
            except Exception as error:
                if self._client.status == "running" and future.status == "error":
                    raise
                raise _lost(error) from error

        return wait

    def capacity(self) -> int:
        try:
            return _SHARDS_A_WORKER * max(len(self._client.nthreads()), 2)
        except (OSError, AttributeError) as error:  # dask's sign of a client with no scheduler
            raise _lost(error) from error


class _Task:
    def __init__(self, predictor: Predictor, samples: Sequence[Sample]) -> None:
        self.__name__ = "deadpan_score"
        self._predictor, self._samples = predictor, samples

    def __call__(self) -> list[RowResult]:
        return score_samples(self._predictor, self._samples)


def _lost(error: Exception) -> DeadpanError:
    return DeadpanError(
        f"the cluster was lost ({type(error).__name__}); restart it, and run the same command "
        "to resume"
    )


@contextmanager
def open_workers(cluster: str | None, workers: int | None = None) -> Iterator[Workers]:
    """`cluster` is a scheduler's address, its scheduler file, "local", or None for no cluster."""
    if workers is not None and cluster != "local":
        raise InputError("`workers` sizes a local cluster; add `cluster` local")
    if cluster is None:
        with ThreadPoolExecutor(CHUNKS_AT_ONCE, "deadpan-shard") as threads:
            yield Overlapping(threads)
        return
    require("distributed")
    import dask
    from distributed import Client

    quiet = {"logging.distributed": "critical", "distributed.worker.profile.enabled": False}
    with dask.config.set(quiet), ExitStack() as stack:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        target: dict[str, Any] = {
            "scheduler_file" if cluster.endswith(".json") else "address": cluster
        }
        if cluster == "local":
            target = {"address": stack.enter_context(_local_cluster(workers))}
        elif "scheduler_file" in target and not os.path.lexists(cluster):
            raise InputError(f"{cluster}: no such scheduler file; start the scheduler first")
        try:
            client = Client(**target, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise DeadpanError(
                f"no dask scheduler answers at {cluster} ({error}); check the address, "
                "or use `cluster` local"
            ) from error
        stack.callback(client.close)
        if not client.nthreads():
            note(f"Waiting for workers to join {cluster}")
        yield OnCluster(client)


def _local_cluster(workers: int | None) -> Any:
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers or min(CPU_COUNT, _MOST_LOCAL_WORKERS),
        threads_per_worker=1,
        memory_limit=0,  # dask would pause a worker for holding a model
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )
