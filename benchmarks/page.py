"""Measure a viewer page: its size, and how long a step takes in headless Chromium and Firefox.

python -m benchmarks.page PAGE.html...
"""

import os
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
OPTIONS: dict[str, dict[str, Any]] = {
    "chromium": {"args": FLAGS},
    # An ordinary Firefox, driven by WebDriver BiDi. Its panel of downloads would take the focus.
    "firefox": {"channel": "moz-firefox", "firefox_user_prefs": {"browser.download.alwaysOpenPanel": False}},
}

# Goes to a stop, and then times a press of the arrow key until the frame after it has been made.
TIME_A_MOVE = """async (share) => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  viewer.go(Math.floor(share * viewer.run.lastStop));
  await painted();
  await painted();
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", bubbles: true}));
  await painted();
  return performance.now() - start;
}"""


class PageFigures(NamedTuple):
    megabytes: float
    open_seconds: float
    median_step_ms: float
    slowest_step_ms: float


def find_browser(name: str) -> str | None:
    """The program that PSYSTEM_CHROMIUM or PSYSTEM_FIREFOX names, or one on the PATH."""
    chosen = os.environ.get(f"PSYSTEM_{name.upper()}")
    return next(filter(None, map(shutil.which, [chosen] if chosen else PROGRAMS[name])), None)


@contextmanager
def launch(name: str) -> Iterator[Any]:
    """A Playwright browser, which `find_browser` must find."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = getattr(playwright, name).launch(executable_path=find_browser(name), **OPTIONS[name])
        yield browser
        browser.close()


def measure_page(path: Path, browser: Any, moves: int = 40) -> PageFigures:
    """Times `moves` single steps, spread evenly over the run."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as tab:
        start = time.perf_counter()
        tab.goto(path.resolve().as_uri())
        tab.wait_for_selector("#tissue svg")
        opened = time.perf_counter() - start
        times = [tab.evaluate(TIME_A_MOVE, move / moves) for move in range(moves)]
    return PageFigures(path.stat().st_size / 1e6, opened, statistics.median(times), max(times))


if __name__ == "__main__":
    if not (found := list(filter(find_browser, PROGRAMS))):
        sys.exit("Neither Chromium nor Firefox is on the PATH.")
    for program in found:
        with launch(program) as running:
            for name in sys.argv[1:]:
                size, seconds, median, slowest = measure_page(Path(name), running)
                print(f"{name} in {program}: {size:.2f} MB, opens in {seconds:.2f} s, ", end="")
                print(f"moves a step in {median:.0f} ms (slowest {slowest:.0f} ms)")
