"""Every output of gpuwhy on each stored recording. Run this file to renew the expected ones."""

import hashlib
import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness import ROOT, gpuwhy  # noqa: E402

EXPECTED = Path(__file__).parent / "expected"
STORED = ROOT / "tests/recordings"
RECORDINGS = sorted(path.name for path in STORED.iterdir() if path.suffix in ("", ".gpuwhy"))
PAIRS = [("h200-one-worker.gpuwhy", "h200-healthy.gpuwhy"), ("h200-upload.gpuwhy",) * 2]


def output_of(*arguments):
    return gpuwhy(*arguments, cwd=STORED, TZ="UTC").stdout


def digest(text):
    return f"{len(text)} characters, SHA-256 {hashlib.sha256(text.encode()).hexdigest()}"


def page_data(page):
    """The drawings are too large to keep or to read, so only their digests are."""
    data = json.loads(re.search(r'type="application/json"[^>]*>(.*?)</script>', page, re.S)[1])
    data["words"] = digest(json.dumps(data["words"]))
    for view in data["views"]:
        for key, value in view.items():
            if key != "findings" and len(json.dumps(value)) > 1000:
                view[key] = digest(json.dumps(value))
    return json.dumps(data, indent=1, ensure_ascii=False) + "\n"


def outputs_of_recording(name):
    stem = Path(name).stem
    return {
        f"{stem}.txt": output_of("report", name),
        f"{stem}.verbose.txt": output_of("report", "--verbose", name),
        f"{stem}.zh.txt": output_of("report", "--verbose", "--lang", "zh", name),
        f"{stem}.json": output_of("report", "--json", name),
        f"{stem}.page.json": page_data(output_of("report", "--html", "-", name)),
        f"{stem}.export.txt": digest(output_of("export", "-o", "-", name)) + "\n",
    }


def outputs_of_pair(pair):
    stem = "diff-" + "-".join(Path(name).stem for name in pair)
    return {
        f"{stem}.txt": output_of("diff", *pair),
        f"{stem}.json": output_of("diff", "--json", *pair),
    }


if __name__ == "__main__":
    renewed = [*map(outputs_of_recording, RECORDINGS), *map(outputs_of_pair, PAIRS)]
    for old in EXPECTED.iterdir():
        old.unlink()
    for outputs in renewed:
        for file, text in outputs.items():
            (EXPECTED / file).write_text(text, encoding="utf-8")
