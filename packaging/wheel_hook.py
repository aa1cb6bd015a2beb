"""Fills the wheel with what release.py builds. It holds no Python."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The same platform twice: pip before 20.3, as in Ubuntu 20.04, knows only the first name.
PORTABLE = "manylinux2014_x86_64.manylinux_2_17_x86_64"


class ReleaseHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.stage = tempfile.TemporaryDirectory(prefix="gpuwhy-wheel.")
        folder = Path(self.stage.name)
        builder = Path(self.root, "packaging/release.py")
        if subprocess.run([sys.executable, "-B", builder, folder]).returncode:
            sys.exit(1)
        portable = (folder / "lib/gpuwhy").exists()
        build_data["tag"] = f"py3-none-{PORTABLE if portable else 'linux_x86_64'}"
        build_data["pure_python"] = False
        # The command goes with the data rather than the scripts, so that every installer keeps
        # bin/ and lib/ side by side.
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        build_data["shared_data"] = {str(file): str(file.relative_to(folder)) for file in files}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()
