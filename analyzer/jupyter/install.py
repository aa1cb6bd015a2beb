"""Adds a recorded kernel to Jupyter. `gpuwhy jupyter` runs this in the kernel's Python."""

import json
import os
import sys
import tempfile
from pathlib import Path

# Under a name that gpuwhy does not take for the user's own code.
START = (
    "--IPKernelApp.code_to_run=exec(compile(__import__('pathlib').Path("
    "__import__('os').environ['GPUWHY_KERNEL']).read_bytes(), '<gpuwhy>', 'exec'), dict())"
)


def install(name: str, command: str, library: str, kernel_source: str) -> None:
    try:
        import ipykernel  # type: ignore[import-not-found]  # noqa: F401
        from jupyter_client.kernelspec import KernelSpecManager  # type: ignore[import-not-found]
    except ImportError:
        sys.exit(f"gpuwhy: ipykernel is missing; run '{sys.executable} -m pip install ipykernel'")
    manager = KernelSpecManager()
    source = Path(manager.user_kernel_dir, name.lower(), "gpuwhy_kernel.py")
    if source.parent.exists() and not source.exists():
        sys.exit(f"gpuwhy: the kernel '{name}' is not gpuwhy's, so it stays; choose another --name")
    others = os.environ.get("LD_PRELOAD", "").replace(":", " ").split()
    preloads = [library, *(path for path in others if Path(path).name != Path(library).name)]
    title = f"Python ({name})"
    spec = {
        "argv": [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", START],
        "display_name": title,
        "language": "python",
        "env": {
            "LD_PRELOAD": ":".join(preloads),
            "GPUWHY_KERNEL": str(source),
            "GPUWHY_COMMAND": command,
        },
        # The debugger finds cells by file names that this kernel changes.
        "metadata": {"debugger": False},
    }
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.json").write_text(json.dumps(spec, indent=1))
            Path(folder, source.name).write_text(kernel_source)
            manager.install_kernel_spec(folder, name, user=True)
    except (OSError, ValueError) as error:
        sys.exit(f"gpuwhy: cannot add the kernel: {error}")
    print(f"Added the kernel '{title}' for {sys.executable}, in\n  {source.parent}")
    print("Choose it in Jupyter, and put %%gpuwhy at the top of the cell that trains.")


install(*sys.argv[1:])
