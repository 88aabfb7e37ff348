"""Makes the README's picture: runs `hsearch browse` on a few sample files, and saves its screen."""

import asyncio
import os
import re
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

from rich.terminal_theme import MONOKAI

from hare_cli.api import Hsearch
from hare_cli.browse.app import Browser
from hare_cli.browse.asking import Asking

QUERY, SIZE = "why does the battery dra", (100, 20)
FILES = {
    "meetings/design-review.md": (
        "# Design review\n\nPresent: design, firmware and purchasing.\n\n## Power\n\n"
        "The prototype drains its battery in four days, and the supplier can't say why. "
        "It turns out that the backlight stays on after the last key press.\n\n"
        "Decided: switch it off after five seconds, which should give us a month.\n\n"
        "## Casing\n\nRubber, in two colours. Samples are due on Friday.\n"
    ),
    "calls/supplier.srt": (
        "1\n00:12:31,000 --> 00:12:35,000\nA lithium battery costs forty cents more,\n\n"
        "2\n00:12:35,000 --> 00:12:39,000\nbut it holds its charge twice as long.\n"
    ),
    "firmware/power.py": (
        'def sleep_when_idle(remote):\n    """The backlight draws most of the battery."""\n'
        "    if remote.idle_seconds > 5:\n        remote.backlight.off()\n"
    ),
    "bench.log": (
        "2026-03-02 12:00:05 INFO test rig started\n"
        "2026-03-06 09:14:07 WARN battery low: 4% left after 93 hours\n"
        "2026-03-06 11:40:08 INFO unit powered down\n"
    ),
    "garden.txt": "Plant the tulip bulbs in October, and water the roses only at dawn.\n",
}


async def screenshot(browser):
    browser.ansi_theme_dark = MONOKAI
    async with browser.run_test(size=SIZE) as pilot:
        await pilot.pause(2)
        return browser.export_screenshot(title="hsearch browse")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in FILES.items():
            (path := Path(scratch, "docs", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        os.environ["HSEARCH_CONFIG"] = os.devnull
        connect = partial(Hsearch, Path(scratch, "home"), resident=False)
        with chdir(Path(scratch, "docs")):
            connect().index(".")
            picture = asyncio.run(screenshot(Browser(connect, Asking(QUERY))))
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_name("picture.svg").write_text(picture.replace("Fira Code", "DejaVu Sans Mono, Menlo"))


if __name__ == "__main__":
    main()
