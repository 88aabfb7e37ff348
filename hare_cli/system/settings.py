"""The settings file, for what people set once. Flags override it."""

import os
from pathlib import Path
from typing import Any

import platformdirs
from msgspec import Struct

from hare_cli.errors import HsearchError


class Settings(Struct, frozen=True):
    idle_minutes: float = 15
    fresh_seconds: float = 2
    state_cache_mb: float = 256
    ocr: bool = True
    rewrite_url: str = ""
    rewrite_model: str = ""
    rewrite_seconds: float = 60
    flags: dict[str, Any] = {}  # defaults for options: by name, or in a command's table

    def excludes(self, command: str) -> tuple[str, ...]:
        """Unlike other options, those at the top and those in the command's table add up."""
        values = (table.get("exclude", []) for table in (self.flags, self.flags.get(command, {})))
        return tuple(glob for value in values for glob in ([value] if isinstance(value, str) else value) if glob)

    @property
    def hidden(self) -> bool:
        return bool(self.flags.get("index", {}).get("hidden", self.flags.get("hidden")))


def settings_path() -> Path:
    chosen = os.environ.get("HSEARCH_CONFIG") or platformdirs.user_config_path("hsearch") / "config.toml"
    return Path(chosen).absolute()


def load_settings() -> Settings:
    path = settings_path()
    return read_settings(path) if path.exists() or os.environ.get("HSEARCH_CONFIG") else Settings()


def read_settings(path: Path) -> Settings:
    import tomllib

    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise HsearchError(f"{path}: {error}") from error
    own = {}
    for name in Settings.__struct_fields__[:-1]:
        if (key := name.replace("_", "-")) in data:
            own[name] = value = data.pop(key)
            if isinstance(getattr(Settings(), name), str):
                if not isinstance(value, str):
                    raise HsearchError(f"{path}: {key} must be a string")
            elif isinstance(getattr(Settings(), name), bool):
                if not isinstance(value, bool):
                    raise HsearchError(f"{path}: {key} must be true or false")
            elif type(value) not in (int, float) or value < 0:
                raise HsearchError(f"{path}: {key} must be a number, 0 or more")
    for table in (data, data.get("index", {}), data.get("train", {})):
        if not isinstance(table, dict):
            raise HsearchError(f"{path}: index and train must be tables, as in [index]")
        globs = table.get("exclude", [])
        if not isinstance(globs, str | list) or not all(isinstance(glob, str) for glob in globs):
            raise HsearchError(f"{path}: exclude must be a list of strings")
        if not isinstance(table.get("hidden", False), bool):
            raise HsearchError(f"{path}: hidden must be true or false")
    return Settings(**own, flags=data)
