"""Runs independent jobs in a thread pool or on a Ray cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from grounding.errors import GroundingError
from grounding.optional_dependencies import require_package


def run_jobs[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], thread_count: int, ray: str | None = None
) -> Iterator[Result]:
    """Yield results in the order of `jobs`. Results are serialized, so a cluster needs no shared file system."""
    if ray:
        yield from _run_on_ray(function, jobs, ray)
        return
    pool = ThreadPoolExecutor(thread_count)
    try:
        yield from pool.map(function, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def _run_on_ray[Job, Result](function: Callable[[Job], Result], jobs: Sequence[Job], address: str) -> Iterator[Result]:
    require_package("ray", "--ray")
    import ray

    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise GroundingError(f"Cannot connect to a Ray cluster at {address}: {error}") from error
    try:
        remote: Any = ray.remote(lambda job: function(job))
        submissions = (remote.remote(job) for job in jobs)
        # At most two pending jobs per CPU, which bounds the memory used by results.
        pending = list(islice(submissions, 2 * int(ray.cluster_resources().get("CPU", 1))))
        while pending:
            yield ray.get(pending.pop(0))
            pending += islice(submissions, 1)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    finally:
        ray.shutdown()
