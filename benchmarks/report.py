"""How long a report of 500 files and 200 findings takes to make, and how the page responds in Chromium."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from foureyes.report.formats import FORMATS, render

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.reports import CHROMIUM_FLAGS, large

RUNS = 5
ACTIONS = {
    "filter by severity": "document.querySelector('[value=low]').click()",
    "next finding": "document.dispatchEvent(new KeyboardEvent('keydown', {key: 'j'}))",
    "jump to a far finding": "[...document.querySelectorAll('.index a')].at(-40 * ++run).click()",
    "switch the theme": "document.getElementById('theme').click()",
}
UNTIL_PAINTED = """async (run) => {{
    const start = performance.now();
    {action};
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}}"""


def time_formats(dossier):
    seconds = {format: [] for format in FORMATS}
    for _ in range(RUNS):
        for format, times in seconds.items():
            start = time.perf_counter()
            render(format, [dossier])
            times.append(time.perf_counter() - start)
    for format, times in seconds.items():
        print(f"{format:24}{statistics.median(times) * 1000:7.0f} ms (first run, with imports: {times[0] * 1000:.0f})")


def time_page(dossier, chromium):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "report.html")
        file.write_text(render("html", [dossier]), encoding="utf-8")
        page = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS).new_page()
        page.goto(file.as_uri())
        loaded = page.evaluate("performance.getEntriesByType('navigation')[0].domComplete")
        print(f"{f'load {file.stat().st_size / 1e6:.1f} MB':24}{loaded:7.0f} ms")
        for name, action in ACTIONS.items():
            times = [page.evaluate(UNTIL_PAINTED.format(action=action), run) for run in range(RUNS)]
            print(f"{name:24}{statistics.median(times):7.0f} ms (slowest: {max(times):.0f})")


if __name__ == "__main__":
    dossier = large()
    time_formats(dossier)
    time_page(dossier, shutil.which("chromium") or sys.exit("There is no chromium on PATH to time the page in."))
