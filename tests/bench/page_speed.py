"""Measures the page on large inputs: its size, what making it adds to a report, and how long it
takes to open in Chromium, up to the first frame with the timeline drawn.

Usage: page_speed.py [TRACES]
"""

import statistics
import sys
import tempfile
from pathlib import Path

sys.path.extend(str(Path(__file__).resolve().parents[1] / name) for name in ("", "page", "traces"))

from chromium import launched
from harness import COMMAND, compile_program
from import_speed import measure, middle
from long_run import LAUNCHES, record_launches
from pages import BYTES_MAX, ONE_WORKER, generate_ranks

ROUNDS = 5
EVENTS = 10_000_000
OPEN_MS_MAX = 1000
TIME_WHEN_DRAWN = """addEventListener("load", () => requestAnimationFrame(() =>
    requestAnimationFrame(() => window.drawnAt = performance.now())))"""


def gather_inputs(folder, traces):
    program = compile_program(LAUNCHES, folder / "launches", cuda=True)
    inputs = {
        "an H200 recording": [ONE_WORKER],
        "10 million events, simulated": [record_launches(program, folder, EVENTS)[0]],
    }
    for pattern in ("dlrm-*", "resnet50-v100-workers0*", "sam-a100-before*") if traces else ():
        inputs[f"real traces, {pattern}"] = sorted(Path(traces).glob(pattern))
    # Last, since its report makes this process large, and so the peak memory of each later child.
    inputs["1,024 made-up ranks"] = [generate_ranks(folder, 1024, 200, "logging", 700)]
    return inputs


def open_ms(browser, page):
    """By the clock, and on the tab's main thread, which a busy machine disturbs less."""
    tab = browser.new_page(viewport={"width": 1400, "height": 900})
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    tab.add_init_script(TIME_WHEN_DRAWN)
    tab.goto(page.as_uri())
    milliseconds = tab.wait_for_function("window.drawnAt").json_value()
    metrics = {it["name"]: it["value"] for it in session.send("Performance.getMetrics")["metrics"]}
    tab.close()
    return milliseconds, 1000 * metrics["TaskDuration"]


def time_making(page, paths):
    report = (COMMAND, "report", "--json", *paths)
    rounds = [(measure(*report), measure(*report, "--html", page)) for _ in range(ROUNDS)]
    return " to ".join(
        f"{middle(runs, 'cpu_seconds'):.2f} s, {middle(runs, 'mebibytes'):.0f} MiB"
        for runs in zip(*rounds)
    )


def main(traces=""):
    all_met = True
    with tempfile.TemporaryDirectory() as name:
        inputs = gather_inputs(Path(name), traces)
        pages = {about: Path(name, f"{number}.html") for number, about in enumerate(inputs)}
        making = {about: time_making(pages[about], inputs[about]) for about in inputs}
        with launched() as browser:
            for about, page in pages.items():
                size = page.stat().st_size
                opening, cpu = map(
                    statistics.median, zip(*(open_ms(browser, page) for _ in range(ROUNDS)))
                )
                is_met = size < BYTES_MAX and opening < OPEN_MS_MAX
                all_met &= is_met
                print(
                    f"{'met   ' if is_met else 'MISSED'} {about}: {size / 1e6:.2f} MB, opens in "
                    f"{opening:.0f} ms ({cpu:.0f} ms of CPU)\n"
                    f"       --html takes the report from {making[about]}"
                )
    return not all_met


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
