/* PyTorch's profiler cuts the folders of sys.path from the paths in its stacks, after which only a
 * name tells a library from the job's own code. */
#include "explain/code/frame_rules.h"

#include "util/text.h"

/* Each name has a space on both sides. */
static const char STANDARD_LIBRARY[] =
    " _collections_abc _weakrefset abc argparse ast asyncio base64 bisect bz2 cProfile codecs"
    " collections concurrent contextlib contextvars copy copyreg csv ctypes dataclasses datetime"
    " decimal dis email encodings enum fnmatch fractions functools genericpath glob gzip hashlib"
    " heapq hmac http importlib inspect io json linecache logging lzma multiprocessing numbers"
    " operator os pathlib pickle posixpath pprint queue random re reprlib runpy selectors shutil"
    " signal socket socketserver ssl statistics string struct subprocess tarfile tempfile textwrap"
    " threading timeit tokenize traceback types typing unittest urllib uuid warnings weakref"
    " zipfile ";
static const char PACKAGES[] =
    " IPython PIL _pytest absl accelerate albumentations apex bitsandbytes click cupy cv2 decord"
    " deepspeed diffusers einops fairscale fbgemm_gpu fire flash_attn fsspec functorch h5py"
    " huggingface_hub hydra ipykernel kornia librosa lightning lightning_fabric lightning_utilities"
    " loguru matplotlib mlflow numba numpy omegaconf optree pandas peft pluggy psutil pyarrow"
    " pydantic pytorch_lightning ray requests rich safetensors scipy sglang sklearn sympy"
    " tensorboard tensorboardX timm tokenizers torch torch_geometric torchaudio torchdata"
    " torchmetrics torchrec torchvision tornado tqdm traitlets transformer_engine transformers"
    " triton trl typer urllib3 vllm wandb webdataset xformers zmq ";

bool rules_is_shortened_library(const char *path) {
    int length = (int)strcspn(path, "/.");
    char *word = format_text(" %.*s ", length, path);
    bool is_library = length && (contains(STANDARD_LIBRARY, word) ||
                                 (path[length] == '/' && contains(PACKAGES, word)));
    free(word);
    return is_library;
}
