"""gpuwhy is built without nvml.h. This compares what it assumes with that header."""

import re

from harness import ROOT, run

ASSUMED = (ROOT / "analyzer/probe/nvml_abi.h").read_text()

CONSTANTS = {
    "SUCCESS": "NVML_SUCCESS",
    "NOT_SUPPORTED": "NVML_ERROR_NOT_SUPPORTED",
    "NO_PERMISSION": "NVML_ERROR_NO_PERMISSION",
    "NOT_FOUND": "NVML_ERROR_NOT_FOUND",
    "INSUFFICIENT_SIZE": "NVML_ERROR_INSUFFICIENT_SIZE",
    "DRIVER_NOT_LOADED": "NVML_ERROR_DRIVER_NOT_LOADED",
    "LIBRARY_NOT_FOUND": "NVML_ERROR_LIBRARY_NOT_FOUND",
    "FUNCTION_NOT_FOUND": "NVML_ERROR_FUNCTION_NOT_FOUND",
    "VERSION_MISMATCH": "NVML_ERROR_LIB_RM_VERSION_MISMATCH",
    "MIG_ENABLED": "NVML_DEVICE_MIG_ENABLE",
    "CLOCK_SM": "NVML_CLOCK_SM",
    "TEMPERATURE_GPU": "NVML_TEMPERATURE_GPU",
    "MEMORY_VERSION": "nvmlMemory_v2",
    "REASON_IDLE": "nvmlClocksEventReasonGpuIdle",
    "REASON_CLOCK_SETTING": "nvmlClocksEventReasonApplicationsClocksSetting",
    "REASON_POWER_CAP": "nvmlClocksEventReasonSwPowerCap",
    "REASON_HARDWARE_SLOWDOWN": "nvmlClocksThrottleReasonHwSlowdown",
    "REASON_SOFTWARE_THERMAL": "nvmlClocksEventReasonSwThermalSlowdown",
    "REASON_HARDWARE_THERMAL": "nvmlClocksThrottleReasonHwThermalSlowdown",
    "REASON_POWER_BRAKE": "nvmlClocksThrottleReasonHwPowerBrakeSlowdown",
    "GPM_SUPPORT_VERSION": "NVML_GPM_SUPPORT_VERSION",
    "GPM_QUERY_VERSION": "NVML_GPM_METRICS_GET_VERSION",
    "GPM_SM": "NVML_GPM_METRIC_SM_UTIL",
    "GPM_OCCUPANCY": "NVML_GPM_METRIC_SM_OCCUPANCY",
    "GPM_TENSOR": "NVML_GPM_METRIC_ANY_TENSOR_UTIL",
    "GPM_DRAM": "NVML_GPM_METRIC_DRAM_BW_UTIL",
}

# NVIDIA's name for each struct, and for its fields in the order of ours.
STRUCTS = {
    "nv_utilization": ("nvmlUtilization_t", "gpu memory"),
    "nv_memory": ("nvmlMemory_t", "total free used"),
    "nv_memory_v2": ("nvmlMemory_v2_t", "version total reserved free used"),
    "nv_process": ("nvmlProcessInfo_t", "pid usedGpuMemory gpuInstanceId computeInstanceId"),
    "nv_process_sample": (
        "nvmlProcessUtilizationSample_t",
        "pid timeStamp smUtil memUtil encUtil decUtil",
    ),
    "nv_gpm_support": ("nvmlGpmSupport_t", "version isSupportedDevice"),
    "nv_gpm_metric": ("nvmlGpmMetric_t", "metricId nvmlReturn value metricInfo"),
    "nv_gpm_query": ("nvmlGpmMetricsGet_t", "version numMetrics sample1 sample2 metrics"),
}

# Spells a function's type in terms that both sides share: handles, widths and our structs.
SPELLER = """
template <class T> struct Spelling {
    static std::string text() { return std::to_string(sizeof(T)); }
};
template <class T> struct Spelling<T *> {
    static std::string text() { return Spelling<T>::text() + "*"; }
};
template <class Result, class... T> std::string spell(Result (*)(T...)) {
    return (Spelling<Result>::text() + ... + (" " + Spelling<T>::text()));
}
#define CALL(type, name) \\
    template <> struct Spelling<type> { static std::string text() { return name; } };
CALL(void *, "handle") CALL(nvmlDevice_t, "handle") CALL(nvmlGpmSample_t, "handle")
"""


def false_claims(claims, folder, preamble=""):
    text = "#include <nvml.h>\n#include <cstddef>\n#include <cstdio>\n#include <string>\n"
    text += '#include "probe/nvml_abi.h"\n' + preamble + "int main() {\n"
    text += "".join(f'if (!({claim})) puts("{claim}");\n' for claim in claims) + "}"
    headers = run(ROOT / "scripts/cuda-headers", cwd=ROOT).stdout.strip()
    flags = ("-std=c++17", "-w", "-isystem", headers, "-Ianalyzer")
    run("c++", *flags, "-o", folder / "claims", "-x", "c++", "-", cwd=ROOT, input=text)
    return run(folder / "claims", cwd=folder).stdout.splitlines()


def test_constants(tmp_path):
    assert sorted(re.findall(r"NV_(\w+) =", ASSUMED)) == sorted(CONSTANTS)
    claims = [f"(long)NV_{ours} == (long){theirs}" for ours, theirs in CONSTANTS.items()]
    buffers = ("DEVICE_UUID_V2", "DEVICE_NAME_V2", "SYSTEM_DRIVER_VERSION")
    room = re.search(r"GPU_TEXT_BYTES (\d+)", (ROOT / "analyzer/model/gpu.h").read_text())[1]
    claims += [f"{room} >= NVML_{buffer}_BUFFER_SIZE" for buffer in buffers]
    assert false_claims(claims, tmp_path) == []


def test_structs(tmp_path):
    bodies = dict(re.findall(r"^struct (\w+) \{(.*?)^\};", ASSUMED, re.DOTALL | re.MULTILINE))
    assert sorted(bodies) == sorted(STRUCTS)
    claims = []
    for ours, (theirs, their_fields) in STRUCTS.items():
        fields = re.findall(r"(\w+)(?:\[\w+\])?;", bodies[ours])
        assert len(fields) == len(their_fields.split())
        for field, their_field in zip(fields, their_fields.split()):
            fits = ">=" if field == "metrics" else "=="
            claims.append(f"offsetof({ours}, {field}) == offsetof({theirs}, {their_field})")
            claims.append(f"sizeof({ours}::{field}) {fits} sizeof({theirs}::{their_field})")
        claims.append(f"sizeof({ours}) {fits} sizeof({theirs})")
    assert false_claims(claims, tmp_path) == []


def test_functions_take_the_declared_parameters(tmp_path):
    preamble = SPELLER + "".join(
        f'CALL({ours}, "{ours}") CALL({theirs}, "{ours}")\n'
        for ours, (theirs, _) in STRUCTS.items()
    )
    preamble += "#define OURS(name, parameters) int(*our##name) parameters;\nNV_FUNCTIONS(OURS)\n"
    claims = [
        f"spell(our{name}) == spell((decltype(&nvml{name}))0)"
        for name in re.findall(r"\bX\((\w+),", ASSUMED)
    ]
    wrong = "spell(ourDeviceGetMemoryInfo) == spell((decltype(&nvmlDeviceGetMemoryInfo_v2))0)"
    assert len(claims) > 25
    assert false_claims([*claims, wrong], tmp_path, preamble) == [wrong]
