"""Makes pages, and reads the data in them without a browser."""

import json
import os
import re
from html.parser import HTMLParser

from harness import BUILD, PROGRAMS, ROOT, compile_program, gpuwhy, record, run
from timeline import LOADER, training
from trace_files import kineto

RECORDINGS = ROOT / "tests/recordings"
ONE_WORKER = RECORDINGS / "h200-one-worker.gpuwhy"
BYTES_MAX = 5_000_000
MARKUP = "</script><!--<img src=x onerror=window.hacked=1>&amp;{{data}}%s"
GAP_FIELDS = [
    "start",
    "length",
    "count",
    "ns",
    "cause",
    "causes",
    "site",
    "work",
    "is_copy",
    "queued",
    "chain",
]
SLICE_FIELDS = ["start", "length", "count", "ns", "doing"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.tags = []
        self.feed(self.text)
        self.data = json.loads(re.search(r'id="data">(.*?)</script>', self.text, re.S)[1])

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    @property
    def view(self):
        return self.data["views"][0]

    @property
    def clips(self):
        return self.view["timeline"]["clips"]

    def finding(self, cause):
        (finding,) = (found for found in self.view["findings"] if found["kind"] == cause)
        return finding


def make_page(folder, *arguments):
    path = folder / "page.html"
    gpuwhy("report", "--html", path, *arguments)
    return Page(path)


def unpack(flat, fields):
    return [
        dict(zip(fields, flat[at : at + len(fields)])) for at in range(0, len(flat), len(fields))
    ]


def gaps_of(clip):
    return unpack(clip["gaps"], GAP_FIELDS)


def longest_gap(clip):
    return max(gaps_of(clip), key=lambda gap: gap["ns"])


def generate_ranks(folder, ranks, steps, fault, late):
    (folder / "job").mkdir()
    run(BUILD / "generate-ranks", folder / "job", ranks, steps, fault, late, cwd=ROOT)
    return folder / "job"


def write_trace(folder, job):
    (folder / "trace.json").write_bytes(kineto(job))
    return folder / "trace.json"


def hostile_trace(folder):
    def load(job, *time):
        job.range(LOADER, *time, **{"Call stack": "train.py(42): <module>;"})

    job = training(load)
    for kernel in job.of("kernel"):
        kernel["name"] = f"{MARKUP}\x1b[2J\u202e"
    return write_trace(folder, job)


def hostile_recording(folder):
    """A job that sleeps, with markup in its path and on that line. Returns its source too."""
    home = folder / "secret<img src=x onerror=window.hacked=1>"
    home.mkdir()
    source = home / "secret<b>.c"
    marked = f"/* {MARKUP} confidential */ /* sleep */"
    source.write_text((PROGRAMS / "faults.c").read_text().replace("/* sleep */", marked))
    os.utime(source, (1e9, 1e9))
    program = compile_program(source, home / "secret_job", cuda=True)
    return record(program, "sleep", cwd=home, sim=True, how="run"), source
