"""Real Chromium, found on PATH."""

import shutil
from contextlib import contextmanager

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    executable = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not executable:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=FLAGS)
        yield browser
        browser.close()


def follow(control):
    """A click alone returns once the next page has begun, which may be before it is whole."""
    control.click()
    control.page.wait_for_load_state()
