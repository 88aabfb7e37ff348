"""How another program starts this hsearch. A service or a desktop app lacks the user's PATH and variables."""

import os
import sys

# Those that say where things are. Tokens and keys are never written down.
_PLACES = "HSEARCH_HOME HSEARCH_CONFIG HF_HOME HF_HUB_CACHE XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME"


def own_command() -> list[str]:
    """A link, as in ~/.local/bin, is kept: it outlives an upgrade that moves its target."""
    is_the_script = os.path.basename(sys.argv[0]) == "hsearch" and os.access(sys.argv[0], os.X_OK)
    return [os.path.abspath(sys.argv[0])] if is_the_script else [sys.executable, "-P", "-m", "hare_cli"]


def own_places() -> dict[str, str]:
    return {name: os.path.abspath(os.path.expanduser(own)) for name in _PLACES.split() if (own := os.environ.get(name))}
