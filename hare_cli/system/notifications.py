"""Shows a desktop notification. Its text is only ever an argument, and never a part of a script."""

import html
import shutil
import subprocess
import sys

_SECONDS = 10
_LONGEST_BODY = 300  # characters
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def notifier() -> str:
    return "osascript" if sys.platform == "darwin" else "notify-send"


def can_notify() -> bool:
    return shutil.which(notifier()) is not None


def notify(title: str, body: str) -> str | None:
    """Show a notification, whose title doesn't start with a dash. Return why that failed, or None if it didn't."""
    if not can_notify():
        return f"notifications need {notifier()}, which isn't installed"
    body = body[:_LONGEST_BODY]
    if sys.platform == "darwin":
        arguments = [*(part for line in _APPLESCRIPT for part in ("-e", line)), title, body]
    else:  # notify-send reads markup and backslash escapes in the body.
        arguments = ["--app-name=hsearch", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    try:
        done = subprocess.run([notifier(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return f"{notifier()} could not be run: {error}"
    return f"{notifier()} exited with status {done.returncode}" if done.returncode else None
