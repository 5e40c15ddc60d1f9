"""The installed Chromium, driven by Playwright, for the browser's tests and benchmark."""

import shutil
from contextlib import contextmanager

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def launch():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET.split())
        yield browser
        browser.close()
