"""Defines what the rest of hsearch knows of a cluster, to which an `index` can send its heavy steps."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct

from hare_cli.errors import Cancelled


class ClusterLost(Cancelled):
    """The cluster can do no more. The work that was on its way stops, as if cancelled, and is then done here."""


class Cluster(Protocol):
    @property
    def width(self) -> int:
        """How many steps it can work on at once."""

    @property
    def is_lost(self) -> bool: ...

    def run(self, steps: Sequence[Struct]) -> list[Any]:
        """Carry out these steps side by side, and return their results in order. Any thread may call this.

        Raise ClusterLost if the cluster can't do them, and Cancelled if the job is.
        """
