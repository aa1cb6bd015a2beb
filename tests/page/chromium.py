"""Debian's Chromium, driven by Playwright. Both are installed when first needed."""

import contextlib
import importlib
import shutil
import sys
from pathlib import Path

from harness import ROOT, run


@contextlib.contextmanager
def launched():
    run(ROOT / "scripts/system-packages", "browser", cwd=ROOT, timeout=1800)
    tools = run(ROOT / "scripts/python-tools", "page", cwd=ROOT, timeout=1800).stdout.strip()
    sys.path.extend(map(str, Path(tools).parent.glob("lib/python*/site-packages")))
    with importlib.import_module("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), timeout=0)
        yield browser
        browser.close()
