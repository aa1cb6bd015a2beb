"""Writes the notices of the libraries that a release bundles."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple


class Component(NamedTuple):
    title: str
    package: str
    libraries: tuple[str, ...] = ()  # copied beside the command
    remark: str = ""
    more_texts: tuple[str, ...] = ()  # licences that the package does not carry itself


GPL = "info/binutils_impl_linux-64/licenses/COPYING3"
EXCEPTION = ("share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION",)
EXCEPTED = "It comes under this exception to the GPL, whose text is above."

COMPONENTS = (
    Component(
        "elfutils",
        "elfutils",
        ("libdw.so.1", "libelf.so.1"),
        "You may replace these files with your own build. The recipe names the exact source\n"
        "archive and holds the patches. The LGPL builds on the GPL, which follows it here.",
        (GPL,),
    ),
    Component("bzip2", "bzip2", ("libbz2.so.1.0",)),
    Component("XZ Utils", "liblzma", ("liblzma.so.5",)),
    Component("zlib", "libzlib", ("libz.so.1",)),
    Component("Zstandard", "zstd", ("libzstd.so.1",)),
    Component("SQLite", "libsqlite", ("libsqlite3.so.0",), "SQLite is in the public domain."),
    Component("simdjson", "simdjson", ("libsimdjson.so.33",), "Partly compiled into the command."),
    Component("utf8proc", "libutf8proc", ("libutf8proc.so.3",)),
    Component("libunwind", "libunwind", remark="Renamed to libgpuwhy-unwind.so."),
    Component("xxHash", "xxhash", remark="Compiled into the command."),
    Component(
        "GCC's runtime", "gcc_impl_linux-64", remark=f"Linked in. {EXCEPTED}", more_texts=EXCEPTION
    ),
    Component("GCC's shared runtime", "libgcc", ("libgcc_s.so.1",), EXCEPTED, EXCEPTION),
    Component(
        "GCC's C++ library",
        "libstdcxx",
        ("libstdc++.so.6",),
        f"Renamed to libstdc++-private.so.6, as are its symbol versions. {EXCEPTED}",
        EXCEPTION,
    ),
)


def describe(component: Component, toolchain: Path) -> str:
    info = toolchain / "info" / component.package
    index = json.loads((info / "index.json").read_text(encoding="utf-8"))
    about = json.loads((info / "about.json").read_text(encoding="utf-8"))
    recipe = about.get("extra", {})
    facts = {
        "Licence": index["license"],
        "Files": ", ".join(component.libraries),
        "Home": about.get("home"),
        "Build": f"conda-forge's {index['name']}-{index['version']}-{index['build']}",
        "Recipe": f"{recipe.get('remote_url', '')} {recipe.get('sha', '')}".strip(),
    }
    lines = ["=" * 79, f"{component.title} {index['version']}", ""]
    lines += [f"{name}: {value}" for name, value in facts.items() if value]
    texts = sorted(info.glob("licenses/*")) + [toolchain / text for text in component.more_texts]
    parts = ["\n".join(lines), component.remark]
    parts += [text.read_text(encoding="utf-8").strip("\n") for text in texts]
    return "\n\n".join(filter(None, parts)) + "\n\n"


def write(path: Path, toolchain: Path) -> None:
    text = "gpuwhy comes with the software below. Its libraries are in lib/gpuwhy.\n\n"
    text += "".join(describe(component, toolchain) for component in COMPONENTS)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
