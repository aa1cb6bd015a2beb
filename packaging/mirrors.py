"""Chooses where conda-forge's packages come from. Their hashes are fixed, so any source will do."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

import yaml

CHANNEL = "conda-forge"


def named_in(condarc: Path) -> list[str]:
    found: list[str] = []
    # A file that conda itself would reject only means that there is no mirror to try.
    with contextlib.suppress(OSError, ValueError, TypeError, AttributeError, yaml.YAMLError):
        settings = yaml.safe_load(condarc.read_bytes())
        parents = settings.get("custom_channels", {}).get(CHANNEL), settings.get("channel_alias")
        found += [f"{parent.rstrip('/')}/{CHANNEL}" for parent in parents if parent]
        listed = [channel.rstrip("/") for channel in settings.get("channels", [])]
        found += [channel for channel in listed if channel.endswith(f"/{CHANNEL}")]
    return found


def channels() -> list[str]:
    """In the order to try them."""
    chosen = os.environ.get("GPUWHY_CONDA_CHANNEL")
    if chosen:
        return [chosen]
    condarc = os.environ.get("CONDARC") or os.path.expanduser("~/.condarc")
    return [*named_in(Path(condarc)), CHANNEL]
