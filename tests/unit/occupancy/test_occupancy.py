"""The analyzer's occupancy against the calculator in NVIDIA's headers, from Pascal to Blackwell."""

from pathlib import Path

from harness import ROOT, run

HERE = Path(__file__).resolve().parent
NEEDED = ("model/chip.c", "model/catalog.c", "util/memory.c", "util/text.c", "util/log.c")


def test_every_launch_that_can_run_agrees(tmp_path):
    headers = run(ROOT / "scripts/cuda-headers", cwd=ROOT).stdout.strip()
    sources = [HERE / "ours.c", *(ROOT / "analyzer" / name for name in NEEDED)]
    includes = (f"-I{ROOT}/analyzer", f"-I{ROOT}/protocol")
    run("cc", "-std=c11", "-D_GNU_SOURCE", *includes, "-c", *sources, cwd=tmp_path)
    objects = (*tmp_path.glob("*.o"), "-lutf8proc")
    run("c++", "-isystem", headers, HERE / "compare.cpp", *objects, cwd=tmp_path)
    *differences, compared = run("./a.out", cwd=tmp_path).stdout.splitlines()
    assert differences[:10] == [] and int(compared) > 100_000
