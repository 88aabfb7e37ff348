"""The settings file, for what people set once. Flags override it."""

import os
from pathlib import Path
from typing import Any, get_args

import platformdirs
from msgspec import Struct, ValidationError, convert

from hare_cli.errors import HsearchError
from hare_cli.types import LogFormat, WhisperSize


class Settings(Struct, frozen=True):
    idle_minutes: float = 15
    fresh_seconds: float = 2
    state_cache_mb: float = 256
    ocr: bool = True
    transcribe: bool = True
    whisper: WhisperSize = "small"
    close_reading: bool = True
    pdf_viewer: str = ""  # this and the next are commands
    player: str = ""
    link_copies: bool = True  # whether a terminal's links may lead to copies of attachments, messages and members
    rewrite_url: str = ""
    rewrite_model: str = ""
    rewrite_seconds: float = 60
    log_formats: tuple[LogFormat, ...] = ()  # from its [[log-format]] tables
    flags: dict[str, Any] = {}  # defaults for options: by name, or in a command's table

    def excludes(self, command: str) -> tuple[str, ...]:
        """Return a command's `exclude` globs: those at the top of the settings file, and then those in its table."""
        globs: list[str] = []
        for table in (self.flags, self.flags.get(command, {})):
            value = table.get("exclude", [])
            globs += [value] if isinstance(value, str) else value
        return tuple(glob for glob in globs if glob)

    @property
    def hidden(self) -> bool:
        return bool(self.flags.get("index", {}).get("hidden", self.flags.get("hidden")))


def settings_path() -> Path:
    chosen = os.environ.get("HSEARCH_CONFIG") or platformdirs.user_config_path("hsearch") / "config.toml"
    return Path(chosen).absolute()


def load_settings() -> Settings:
    """Read the settings file, or return the defaults if there is none. A file that HSEARCH_CONFIG names must exist."""
    path = settings_path()
    if path.exists():
        return read_settings(path)
    if os.environ.get("HSEARCH_CONFIG"):
        raise HsearchError(f"HSEARCH_CONFIG names {path}: no such file")
    return Settings()


def read_settings(path: Path) -> Settings:
    """Parse and check a settings file. Keys that aren't fields of Settings are kept as `flags`, for the commands."""
    import tomllib

    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise HsearchError(f"{path}: {error}") from error
    fields = {}
    for name in Settings.__struct_fields__:
        key = name.replace("_", "-")
        if name not in ("flags", "log_formats") and key in data:
            fields[name] = data.pop(key)
            _check_type(path, key, fields[name], default=getattr(Settings(), name))
    if fields.get("whisper", Settings().whisper) not in get_args(WhisperSize):
        raise HsearchError(f"{path}: whisper must be one of {', '.join(get_args(WhisperSize))}")
    for table in (data, data.get("index", {}), data.get("train", {})):
        _check_rules(path, table)
    log_formats = _log_formats(path, data.pop("log-format", []))
    return Settings(**fields, log_formats=log_formats, flags=data)


def _log_formats(path: Path, tables: Any) -> tuple[LogFormat, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise HsearchError(f"{path}: start each log format with [[log-format]], in double brackets")
    formats = []
    for table in tables:
        try:
            formats.append(convert(table, LogFormat))
        except ValidationError as error:
            raise HsearchError(f"{path}: log format {table.get('name', len(formats) + 1)}: {error}") from error
    return tuple(formats)


def _check_type(path: Path, key: str, value: Any, default: object) -> None:
    """Refuse a setting that is not of the same kind as its default."""
    if isinstance(default, str):
        if not isinstance(value, str):
            raise HsearchError(f"{path}: {key} must be a string")
    elif isinstance(default, bool):
        if not isinstance(value, bool):
            raise HsearchError(f"{path}: {key} must be true or false")
    elif type(value) not in (int, float) or value < 0:
        raise HsearchError(f"{path}: {key} must be a number, 0 or more")


def _check_rules(path: Path, table: object) -> None:
    """Check a table's `exclude` and `hidden`. Unlike other flags, they never pass through the commands' parser."""
    if not isinstance(table, dict):
        raise HsearchError(f"{path}: index and train must be tables, as in [index]")
    globs = table.get("exclude", [])
    if not isinstance(globs, str | list) or not all(isinstance(glob, str) for glob in globs):
        raise HsearchError(f"{path}: exclude must be a list of strings")
    if not isinstance(table.get("hidden", False), bool):
        raise HsearchError(f"{path}: hidden must be true or false")
