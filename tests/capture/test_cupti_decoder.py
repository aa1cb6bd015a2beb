"""The decoder and the table of CUDA functions, on NVIDIA's real libcupti, under ASan and UBSan."""

import re

import pytest
from capturing import (
    CUDA_RELEASES,
    PROGRAMS,
    cuda_hooks,
    cuda_wheels,
    nvidia_library,
    record_types,
)
from harness import ROOT, compile_program, run

# Later ones refuse every call, or crash, unless there is a driver.
DRIVERLESS_RELEASES = ["11.8", "12.9", "13.0"]
SOURCES = ["cupti/decode.c", "cupti/api_table.c", "cupti/library.c"]
SOURCES += ["environment.c", "loaded_objects.c"]
CHECKED = [
    "-O0",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    f"-I{ROOT}/preload",
    f"-I{ROOT}/protocol",
]

# Beyond the hooked functions, whose kinds are in the list of hooks.
EXPECTED = {
    r"cu(da)?StreamBegin(Capture|Recapture).*": "CAPTURE_BEGIN",
    r"cu(da)?StreamEndCapture.*": "CAPTURE_END",
    r"cu(da)?Memcpy(?!.*Get).*": "COPY",
    r"cu(da)?Memset.*": "MEMSET",
    r"cuModuleLoad.*|cuLibraryLoad.*": "LOAD_MODULE",
    r"cuMem(Create|Release|Map|Unmap)": "ALLOCATE",
    r"cu(da)?GraphAdd.*|cu(da)?LaunchHostFunc.*|cu(da)?StreamWaitEvent.*": "CUDA_OTHER",
    r"cudaGetDevice|cuda(Get|PeekAt)LastError|cudaStreamIsCapturing|cuCtxGetCurrent": "NOISE",
    r"cuPointerGetAttributes?|cuDevicePrimaryCtxGetState|cu(da)?(Event|Stream)Query": "NOISE",
}
# A launch that yields no device record is reported as lost, so nothing else may pass for one.
LAUNCH = r"(__)?cu(da)?(GraphLaunch|Launch(Grid(Async)?|(Cooperative)?Kernel\w*)?)(_ptsz)?"


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    sources = [ROOT / "preload" / source for source in SOURCES]
    run("cc", "-c", "-g", "-D_GNU_SOURCE", *CHECKED, *sources, cwd=folder)
    return list(folder.glob("*.o"))


@pytest.fixture(scope="module", params=DRIVERLESS_RELEASES)
def decoder(request, objects, tmp_path_factory):
    release = request.param
    folder = tmp_path_factory.mktemp("decoder")
    flags = [*CHECKED, *record_types(release), "-isystem", cuda_wheels(release) / "include"]
    program = compile_program(PROGRAMS / "decoder.c", folder / "decoder", *objects, *flags)
    # libcupti keeps memory until exit; the decoder allocates none.
    variables = {"GPUWHY_CUPTI": nvidia_library(release, "cupti"), "ASAN_OPTIONS": "detect_leaks=0"}
    return lambda *arguments: run(program, *arguments, cwd=folder, **variables)


@pytest.mark.parametrize(
    "scenario",
    [
        "device_work",
        "api_calls",
        "impossible_times",
        "default_clock",
        "full_ring",
        "invalid_record",
    ],
)
def test_decoding(decoder, scenario):
    assert decoder(scenario).stderr == ""


def newest_names():
    include = cuda_wheels(CUDA_RELEASES[-1]) / "include"
    text = "".join(path.read_text() for path in include.glob("cupti_*_cbid.h"))
    return re.findall(r"_TRACE_CBID_(_*cu\w+)\s*=", text)


@pytest.fixture(scope="module", params=["libcupti", "newest headers"])
def kinds(decoder, request):
    given = newest_names() if request.param == "newest headers" else []
    header = (ROOT / "protocol/format.h").read_text().split("enum call_flag")[0]
    names = {"0": "NOISE", **{n: name for name, n in re.findall(r"CALL_(\w+) = (\d+)", header)}}
    rows = (line.split() for line in decoder("list_functions", *given).stdout.splitlines())
    return {function: names[number] for function, number in rows}


def test_cupti_and_the_hooks_agree_on_what_a_function_does(kinds):
    source = (ROOT / "preload/hooks/cuda.c").read_text()
    listed = {name: kind for kind, name in re.findall(r"\(CALL_(\w+), (\w+),", source)}
    listed.update(dict.fromkeys(re.findall(r"^COPY\((\w+),", source, re.MULTILINE), "COPY"))
    listed["cudaGetDeviceCount"] = "NOISE"  # hooked for its error, and not recorded as a call
    known = cuda_hooks() & set(kinds)
    assert len(known) > 100
    assert {name: kinds[name] for name in known} == {
        name: listed[re.sub("_pt(sz|ds)$", "", name)] for name in known
    }


def test_families_of_functions(kinds):
    for pattern, expected in EXPECTED.items():
        family = {name: kind for name, kind in kinds.items() if re.fullmatch(pattern, name)}
        assert family and family == dict.fromkeys(family, expected)


def test_launches_are_exactly_the_calls_that_start_kernels(kinds):
    launches = {name for name, kind in kinds.items() if kind == "LAUNCH"}
    assert launches == {name for name in kinds if re.fullmatch(LAUNCH, name)}


def test_names_have_no_release_suffix(kinds):
    assert [name for name in kinds if re.search(r"_v\d{4}", name)] == []
