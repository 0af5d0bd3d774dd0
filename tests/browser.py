"""A page in a real Chromium, with no network."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

NO_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def opened_page(path, width=1280):
    """Once its charts are drawn. It must load nothing else, and raise no complaint."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=NO_NETWORK)
        page, complaints, requests = browser.new_page(offline=True), [], []
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: complaints.append(message.text))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: complaints.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        assert (complaints, len(requests), page.locator("img").count()) == ([], 1, 0)
        yield page
        assert complaints == []
        browser.close()


def saved(button):
    with button.page.expect_download() as download:
        button.click()
    return Path(download.value.path()).read_text()
