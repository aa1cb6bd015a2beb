/* Packages of which little is known but their names. */
#include "frameworks/framework.h"

static const struct frame_rule TRACED_WAITS[] = {
    {"/requests/", NULL, SUGGESTS(CAUSE_HOST_WAIT)},
    {"/urllib3/", NULL, SUGGESTS(CAUSE_HOST_WAIT)},
    {0},
};

static const struct label_rule LABELS[] = {
    {"MPI_Init", IS(FRAME_STARTUP)},
    {"MPI_", WRAPS(CAUSE_PEER_WAIT)},
    {0},
};

static const struct named_library LIBRARIES[] = {
    {{.label = TR_LATER("unpacking .npz arrays"),
      .loading_fix = TR_LATER(
          "take each array out of the .npz file once, where the data set is built, since each "
          "lookup reads all of it again; or save it as .npy and open that with mmap_mode=\"r\". "
          "Risk: the arrays take memory, or space."),
      .is_avoidable = true,
      .shrinks = true},
     {{"/numpy/lib/_npyio_impl.py", "__getitem__"}, {"/numpy/lib/npyio.py", "__getitem__"}}},
    {{.label = TR_LATER("parsing text files"),
      .loading_fix = TR_LATER("parse the files once beforehand, and store the arrays as .npy. "
                              "Risk: the copies take space."),
      .is_avoidable = true},
     {{"/pandas/io/parsers/", "read_"}, {"/numpy/lib/", "loadtxt"}, {"/numpy/lib/", "genfromtxt"}}},
    {{.label = TR_LATER("pandas' row indexing"),
      .loading_fix = TR_LATER(
          "convert the pandas frame to NumPy once, with to_numpy() where the data set is built, "
          "and index that array. Risk: columns of different types need an array each."),
      .is_avoidable = true},
     {{"/pandas/core/indexing.py", "__getitem__"},
      {"/pandas/core/series.py", "__getitem__"},
      {"/pandas/core/", "to_numpy"},
      {"/pandas/core/", "values"},
      {"/pandas/core/", "iloc"},
      {"/pandas/core/", "loc"}}},
    {.words = {0}},
};

const struct framework FRAMEWORK_OTHER_PACKAGES = {
    .libraries = LIBRARIES,
    .traced_waits = TRACED_WAITS,
    .labels = LABELS,
    .traced_modules = "_pytest,absl,apex,bitsandbytes,click,deepspeed,einops,fairscale,fbgemm_gpu,"
                      "fire,flash_attn,fsspec,h5py,hydra,matplotlib,numba,numpy,omegaconf,optree,"
                      "pandas,pluggy,psutil,pyarrow,pydantic,ray,requests,scipy,sglang,sklearn,"
                      "sympy,transformer_engine,typer,urllib3,vllm,xformers",
    .public_modules = "nvidia,numpy,scipy,pandas,deepspeed,vllm",
    /* NVIDIA's wheels are here because their libraries' names hold only a major version. */
    .listed_packages =
        "deepspeed,flash_attn,numpy,nvidia_cuda_runtime*,nvidia_cudnn_cu*,nvidia_nccl_cu*",
};
