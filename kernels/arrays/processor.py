"""What the processor can do, as Numba sees it. NUMBA_CPU_NAME and NUMBA_CPU_FEATURES hold both to an older one."""

from functools import cache
from typing import NamedTuple

from numba.core.registry import cpu_target

# Without VNNI, bytes beat floats only where two integer products can start in a cycle, which Zen 1 and 2 can't do.
_FAST_WITHOUT_VNNI = frozenset({"haswell", "broadwell", "skylake", "skylake-avx512", "cannonlake", "znver3"})


class Processor(NamedTuple):
    name: str  # LLVM's
    features: frozenset[str]

    @property
    def lanes(self) -> int:
        """Return how many floats fit in a register."""
        if "avx512bw" in self.features:
            return 16
        return 8 if "avx" in self.features else 4

    @property
    def has_vnni(self) -> bool:
        """Say whether one instruction can do four times as many products of bytes as of floats."""
        return "avx2" in self.features and ("avx512vnni" if self.lanes == 16 else "avxvnni") in self.features

    @property
    def can_do_int8(self) -> bool:
        return "avx2" in self.features

    @property
    def is_fast_at_int8(self) -> bool:
        return self.has_vnni or (self.can_do_int8 and self.name in _FAST_WITHOUT_VNNI)


@cache
def processor() -> Processor:
    _, name, features = cpu_target.target_context.codegen().magic_tuple()
    return Processor(name, frozenset(feature[1:] for feature in features.split(",") if feature.startswith("+")))
