"""Small stand-ins for frameworks, libraries and drivers, laid out as the real ones are."""

import ctypes
import json
import sys

import pytest
from harness import COMMAND, WITH_SIM, record, run


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


without_driver = pytest.mark.skipif(has_driver(), reason="this machine has a driver")

VERSION_FILES = {
    "torch": ("version.py", "__version__ = '2.8.0'\ncuda: 'str | None' = {cuda!r}\nhip = None\n"),
    "paddle": ("version/__init__.py", "full_version = '3.1.0'\ncuda_version = '{cuda_or_false}'\n"),
    "tensorflow": (
        "python/platform/build_info.py",
        "build_info = dict([('cuda_version', '{cuda}'), ('cudnn_version', '5'), "
        "('is_cuda_build', {is_cuda}), ('is_rocm_build', False)])\n",
    ),
    "jax": ("version.py", '_version = "0.7.0"\n'),
}


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def library(path, source="", *flags):
    """Builds a shared object that is named as its file is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    compiler = ("cc", "-shared", "-fPIC", "-o", path, f"-Wl,-soname,{path.name},--no-as-needed")
    run(*compiler, "-x", "c", "-", "-x", "none", *flags, cwd=path.parent, input=source)
    return path


def install(site, module, cuda=None, packages=(), code=""):
    """Returns the package's folder. `cuda` is None for a CPU build."""
    file, text = VERSION_FILES[module]
    fields = dict(cuda=cuda, cuda_or_false=cuda or False, is_cuda=bool(cuda))
    write(site / module / file, text.format(**fields))
    write(site / module / "__init__.py", code)
    if module == "jax" and cuda:
        library(site / f"jax_plugins/xla_cuda{cuda.split('.')[0]}/xla_cuda_plugin.so")
    for package in packages:
        (site / f"{package}.dist-info").mkdir()
    return site / module


LOAD_OWN_LIBRARY = """import ctypes, os
ctypes.CDLL(os.path.dirname(__file__) + '/lib/libtorch_cuda.so')
"""
# No CUDA has this version, so no machine has a copy.
LINKED = "libcusparse.so.7"


def install_linked_torch(site, versioned=False):
    """A CUDA build whose import needs a library from NVIDIA's packages. Returns that library."""
    flags = []
    if versioned:
        script = write(site / "versions", f"{LINKED} {{ global: *; }};")
        flags = [f"-Wl,--version-script,{script}"]
    needed = library(site / "nvidia/cusparse/lib" / LINKED, "void cusparseNew(void) {}", *flags)
    folder = install(site, "torch", "13.0", code=LOAD_OWN_LIBRARY)
    source = "void cusparseNew(void); void use(void) { cusparseNew(); }"
    runpath = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../../nvidia/cusparse/lib"
    library(folder / "lib/libtorch_cuda.so", source, needed, runpath)
    return needed


def driver(folder, start):
    """A libcuda whose cuInit has the given body. Returns its folder."""
    source = "#include <signal.h>\n#include <unistd.h>\nint cuInit(unsigned flags) {" + start + "}"
    return library(folder / "libcuda.so.1", source).parent


def record_script(folder, code, python=sys.executable, **options):
    """Records `code` as `folder`/job.py, with `folder`/site-packages on its path."""
    options.setdefault("PYTHONPATH", folder / "site-packages")
    return record(python, write(folder / "job.py", code), cwd=folder, **options)


def reason(recording, detail):
    """The finding's sentences as one text, after checking the verdict in both forms of report."""
    report = recording.report()
    assert (report["verdict"], report["devices"]) == ("gpu_unused", []), report["capture"]["notes"]
    (finding,) = report["findings"]
    assert (finding["cause"], finding["detail"]) == ("gpu_unused", detail), finding
    assert " ".join(finding["fix"].split()) in " ".join(recording.text().split())
    return " ".join([*finding["evidence"], finding["fix"]])


def doubts(recording):
    report = recording.report()
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    return " ".join(report["capture"]["notes"])


def doctor(folder, *options, sim=False, python=sys.executable, **variables):
    variables.setdefault("PYTHONPATH", folder / "site-packages")
    command = [WITH_SIM] * sim + [COMMAND, "doctor", "--json", "--python", python, *options]
    result = json.loads(run(*command, cwd=folder, **variables).stdout)
    result["details"] = [problem["detail"] for problem in result["problems"]]
    result["checks"] = {check["name"]: check for check in result["checks"]}
    return result
