"""Headless Chromium, for the tests of the page."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PROGRAM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def _options(home):
    root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to start as root
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    return {"executable_path": PROGRAM, "args": FLAGS, "chromium_sandbox": not root, "env": env}


@contextmanager
def launched(home):
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(**_options(home))
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not PROGRAM:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    with launched(tmp_path_factory.mktemp("browser")) as chromium:
        yield chromium


@pytest.fixture
def profile(browser, tmp_path_factory):
    """An ordinary window. The tabs of `browser` are private ones, which ignore `<link rel=preconnect>`."""
    home = tmp_path_factory.mktemp("profile")
    with browser.browser_type.launch_persistent_context(home, **_options(home)) as context:
        yield context
