"""Drives the search screen with Textual's pilot."""

import asyncio
import os
import time
from contextlib import asynccontextmanager

from hare_cli.browse.app import Browser
from hare_cli.browse.asking import Asking
from hare_cli.browse.picker import Picker


def in_the_loop(test):
    def run(app, docs, monkeypatch):
        asyncio.run(test(app, docs, monkeypatch))

    return run


class Driver:
    def __init__(self, pilot):
        self.press = pilot.press
        self.click = pilot.click
        self.pilot = pilot
        self.browser = pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.browser.screen._compositor.render_strips())

    @property
    def names(self):
        return [os.path.basename(hit.location.path) for hit in self.browser.list.entries]

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await self.pilot.pause(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def keys(self, *keys):
        await self.press(*keys)
        await self.until(lambda: self.browser.answered == self.browser.asking)

    async def narrow(self, key, typed, offered=""):
        await self.press(key, *typed)
        await self.sees("esc cancel", offered)
        await self.keys("enter")
        assert not isinstance(self.browser.screen, Picker)


@asynccontextmanager
async def browsing(app, picks=False, **asking):
    def connect(on_event):
        hsearch = app.api()
        hsearch._on_event = on_event
        return hsearch

    browser = Browser(connect, Asking(**asking), picks)
    async with browser.run_test(size=(80, 24)) as pilot:
        driver = Driver(pilot)
        await driver.until(lambda: browser.answered == browser.asking)
        yield driver
