"""The settings file, for what people set once. Flags override it."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import platformdirs

from .errors import HsearchError


@dataclass(frozen=True)
class Settings:
    idle_minutes: float = 15
    state_cache_mb: int = 256
    rewrite_url: str = ""
    rewrite_model: str = ""
    rewrite_seconds: float = 60
    flags: dict[str, Any] = field(default_factory=dict)  # defaults for options: by name, or in a command's table


def settings_path() -> Path:
    return Path(os.environ.get("HSEARCH_CONFIG") or platformdirs.user_config_path("hsearch") / "config.toml")


def load_settings() -> Settings:
    path = settings_path()
    if not path.exists() and not os.environ.get("HSEARCH_CONFIG"):
        return Settings()
    import tomllib

    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise HsearchError(f"{path}: {error}") from error
    own = {}
    for setting in fields(Settings)[:-1]:
        if (key := setting.name.replace("_", "-")) in data:
            own[setting.name] = value = data.pop(key)
            if setting.type is str and not isinstance(value, str):
                raise HsearchError(f"{path}: {key} must be a string")
            if setting.type is not str and (type(value) not in (int, float) or value < 0):
                raise HsearchError(f"{path}: {key} must be a number, 0 or more")
    return Settings(**own, flags=data)
