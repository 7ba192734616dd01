"""The system's Chromium, headless."""

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from playwright.async_api import Page, async_playwright

from support import missing


@asynccontextmanager
async def browser_page() -> AsyncIterator[Page]:
    """A page with a profile of its own."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or missing("Chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        try:
            page = await browser.new_page()
            page.set_default_timeout(60_000)
            yield page
        finally:
            await browser.close()
