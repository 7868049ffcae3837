"""Checking that all hosts are about to do the same. Otherwise XLA would wait for ever."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import jax
from jax._src.distributed import global_state

from lazytensor.errors import describe, user_origin
from lazytensor.runtime.context import process

_HOSTS_SHOWN = 4


class HostError(RuntimeError):
    """The hosts of a job are not doing the same, or one of them does not answer."""


def count() -> int:
    return global_state.num_processes


def agree(action: str, details: Any = None, final: bool = True) -> bool:
    """Wait for all hosts, and compare. A host that is not `final` gets False, to try again."""
    if count() == 1:
        return True
    fingerprint = hashlib.sha256(repr((action, details)).encode()).hexdigest()
    action = f"{action} at {describe(user_origin())}"
    while True:
        posts = gather(action, [fingerprint, final, action])
        if all(theirs == fingerprint for theirs, _, _ in posts.values()):
            return True
        if not final:
            return False
        if all(is_final for _, is_final, _ in posts.values()):
            raise HostError(_difference(posts))


def gather(action: str, post: Any) -> dict[int, Any]:
    """The `post` of each host."""
    client: Any = global_state.client
    try:
        with process.barrier_lock:
            # A host may post its next step while another reads the last, so two folders take turns.
            folder, process.meetings = f"lazytensor/{process.meetings % 2}/", process.meetings + 1
            key = f"{folder}{global_state.process_id}"
            client.key_value_set(key, json.dumps(post), allow_overwrite=True)
            client.wait_at_barrier("lazytensor", process.host_timeout * 1000)
            found = client.key_value_dir_get(folder)
    except jax.errors.JaxRuntimeError as error:
        raise HostError(
            f"this host was about to {action}, but not all {count()} hosts joined it within "
            f"{process.host_timeout} s. One has died, is slow, or skips this step: {error}"
        ) from None
    return {int(key.rpartition("/")[2]): json.loads(value) for key, value in found}


def _difference(posts: dict[int, list[Any]]) -> str:
    first_of_each: dict[str, str] = {}
    for host, (fingerprint, _, action) in sorted(posts.items()):
        line = f"host {host} was about to {action} ({fingerprint[:8]})"
        first_of_each.setdefault(fingerprint, line)
    return (
        f"the hosts differ: {'; '.join(list(first_of_each.values())[:_HOSTS_SHOWN])}. All must "
        "record the same ops, with the same numbers and seed, and keep the same tensors alive; "
        "feed what differs through lt.distributed.shard_batches"
    )
