"""How another program starts this hsearch. A service or a desktop app lacks the user's PATH and variables."""

import os
import sys

# These variables say where things are. Tokens and keys are never written down.
_PLACES = "HSEARCH_HOME HSEARCH_CONFIG HF_HOME HF_HUB_CACHE XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME"


def launch_command() -> list[str]:
    """Return the command that starts this hsearch. A link isn't resolved, since an upgrade may move its target."""
    is_the_script = os.path.basename(sys.argv[0]) == "hsearch" and os.access(sys.argv[0], os.X_OK)
    return [os.path.abspath(sys.argv[0])] if is_the_script else [sys.executable, "-P", "-m", "hare_cli"]


def launch_variables() -> dict[str, str]:
    """Return the variables that lead it to the same home, settings and models, each as an absolute path."""
    variables = {}
    for name in _PLACES.split():
        path = os.environ.get(name)
        if path:
            variables[name] = os.path.abspath(os.path.expanduser(path))
    return variables
