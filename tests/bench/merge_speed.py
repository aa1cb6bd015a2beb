"""Times `gpuwhy report` on the summaries of 1,024 ranks, beside reading all their events.

Usage: merge_speed.py BUILD
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from import_speed import describe, measure, middle

RANKS = 1024
LATE_RANK = 700
# Enough to fill each summary with collectives.
STEPS = 5000
ROUNDS = 3
SECONDS_MAX = 10
MEGABYTES_MAX = 500
SCREEN_LINES = 40


def main(build):
    report = (Path(build, "gpuwhy"), "report")
    with tempfile.TemporaryDirectory() as folder:
        job = (folder, RANKS, STEPS, "logging", LATE_RANK)
        subprocess.run([Path(build, "generate-ranks"), *map(str, job)], check=True)
        rounds = [
            (measure(*report, "--json", folder), measure(*report, "--json", "--whole", folder))
            for _ in range(ROUNDS)
        ]
        text = subprocess.run([*report, folder], check=True, capture_output=True, text=True).stdout
    brief, whole = zip(*rounds)
    print(text)
    describe(f"{RANKS} summaries", brief)
    describe("their events", whole)
    seconds, megabytes = middle(brief, "seconds"), middle(brief, "mebibytes") * 1.048576
    print(f"Summaries take {seconds / middle(whole, 'seconds'):.2f} of the time of the events.")
    lines = len(text.splitlines())
    checks = {
        f"{seconds:.1f} s, under {SECONDS_MAX}": seconds < SECONDS_MAX,
        f"{megabytes:.0f} MB, under {MEGABYTES_MAX}": megabytes < MEGABYTES_MAX,
        f"{lines} lines, at most {SCREEN_LINES}": lines <= SCREEN_LINES,
        f"rank {LATE_RANK} is blamed": brief[0].result["findings"][0]["rank"] == LATE_RANK,
    }
    for check, holds in checks.items():
        print(f"{'met' if holds else 'MISSED':8}{check}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
