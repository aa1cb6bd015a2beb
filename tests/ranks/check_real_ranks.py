"""Checks the report on the eight DLRM traces in a folder of real traces, where it has them.

Usage: check_real_ranks.py GPUWHY FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path


def main(command, folder):
    traces = sorted(Path(folder).glob("dlrm-v100-rank*.json.gz"))
    if not traces:
        print(f"{folder} has no DLRM traces")
        return 0
    output = subprocess.run([command, "report", "--json", *traces], stdout=subprocess.PIPE)
    report = json.loads(output.stdout)
    late = [collective["late"] for collective in report["ranks"]["collectives"]]
    blamed = [finding["rank"] for finding in report["findings"]]
    checks = {
        "all eight collectives are matched": len(late) == 8,
        "rank 7 is last into the first four": late[:4] == [[7]] * 4,
        "ranks 4 and 5 are late for the last three": late[-3:] == [[4, 5]] * 3,
        "the first finding is on rank 7": blamed[:1] == [7],
        "ranks 1 and 3 are never blamed": not {1, 3} & {*blamed, *sum(late, [])},
    }
    for check, holds in checks.items():
        print(f"DLRM: {check:44}{'ok' if holds else 'FAILED'}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
