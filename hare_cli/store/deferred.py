"""Puts off the import of a package that LanceDB imports and hsearch never uses."""

import importlib.util
import sys
from typing import Any


def defer_package(name: str) -> None:
    """Let a package's modules be imported without its `__init__`, which then runs only if something needs it."""
    spec = None if name in sys.modules else importlib.util.find_spec(name)
    if spec is None or spec.loader is None:
        return
    loader = spec.loader
    package = importlib.util.module_from_spec(spec)

    def attribute_after_importing(attribute: str) -> Any:
        if attribute.startswith("__") and attribute not in ("__all__", "__version__"):  # Only a probe asks for these.
            raise AttributeError(attribute)
        del package.__dict__["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    package.__dict__["__getattr__"] = attribute_after_importing
    sys.modules[name] = package
