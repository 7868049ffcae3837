"""Whether a loop is bound by the host or by the device."""

from __future__ import annotations

from time import perf_counter

from lazytensor.metrics import seconds

_ROUNDS = 3
_HOST_REMEDY = (
    "give each op more work with larger batches, or skip the Python with torch.compile or "
    "lt.compile"
)


class Pace:
    """How the time divides between one cached graph's launches at one line.

    Launches return at once, so the device's own time shows only where the host is held up by it.
    """

    def __init__(self) -> None:
        self.rounds = 0
        self.seconds = self.on_device = 0.0
        self._last: tuple[float, float, float] | None = None

    def add(self, was_busy: bool) -> None:
        """`was_busy` says that the device had not finished its last launch when this one came."""
        last, self._last = self._last, (perf_counter(), seconds["executing"], seconds["compiling"])
        now, executing, compiling = self._last
        if last and compiling == last[2]:
            self.rounds += 1
            self.seconds += now - last[0]
            self.on_device += now - last[0] if was_busy else executing - last[1]

    @property
    def is_a_loop(self) -> bool:
        return self.rounds >= _ROUNDS

    @property
    def is_host_bound(self) -> bool:
        return 2 * self.on_device < self.seconds

    def __str__(self) -> str:
        share = min(self.on_device / self.seconds, 1)
        text = (
            f"bound by the {'host' if self.is_host_bound else 'device'}: a round takes "
            f"{1000 * self.seconds / self.rounds:,.2f} ms, and the device sets the pace for "
            f"{share:.0%} of it"
        )
        return f"{text}; {_HOST_REMEDY}" if self.is_host_bound else text
