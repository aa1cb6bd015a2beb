#include "explain/code/frame_rules.h"

#include "model/events.h"
#include "util/text.h"

struct rule {
    const char *file;     /* a part of the path */
    const char *function; /* NULL for any */
    struct frame_facts facts;
};

#define LOADS(where)                                                                               \
    { FRAME_WRAPS_USER, CAUSE_DATA_LOADING, where, 0 }
#define SERVES(purpose)                                                                            \
    { 0, purpose, 0, 0 }
#define WRAPS(purpose)                                                                             \
    { FRAME_WRAPS_USER, purpose, 0, 0 }
#define IS(roles)                                                                                  \
    { roles, CAUSE_UNKNOWN, 0, 0 }

/* The first rule that matches a library's frame decides. */
static const struct rule RULES[] = {
    {"/torch/utils/data/dataloader.py", "_get_data", LOADS(LOADING_IN_WORKERS)},
    {"/torch/utils/data/dataloader.py", "_shutdown_workers", LOADS(LOADING_WORKER_RESTART)},
    {"/torch/utils/data/dataloader.py", "_get_iterator", LOADS(LOADING_WORKER_RESTART)},
    {"/torch/utils/data/_utils/fetch.py", NULL, LOADS(LOADING_IN_TRAINING_THREAD)},
    {"/torch/utils/data/_utils/pin_memory.py",
     "_pin_memory_loop",
     {FRAME_WRAPS_USER | FRAME_RELAYS, CAUSE_DATA_LOADING, 0, 0}},
    {"/torch/utils/data/", NULL, LOADS(LOADING_UNSPECIFIED)},
    {"/torchdata/", NULL, LOADS(LOADING_UNSPECIFIED)},
    {"/webdataset/", NULL, LOADS(LOADING_UNSPECIFIED)},
    {"/paddle/io/", NULL, LOADS(LOADING_UNSPECIFIED)},
    {"/tensorflow/python/data/", NULL, LOADS(LOADING_UNSPECIFIED)},

    /* A progress bar's iterator spends its time in whatever it wraps. */
    {"/tqdm/", "__iter__", IS(0)},
    {"/tqdm/contrib/", NULL, IS(0)},
    {"/rich/progress.py", "track", IS(0)},
    {"/logging/__init__.py", NULL, WRAPS(CAUSE_LOGGING)},
    {"/logging/handlers.py", NULL, WRAPS(CAUSE_LOGGING)},
    {"/tqdm/", NULL, SERVES(CAUSE_LOGGING)},
    {"/rich/", NULL, SERVES(CAUSE_LOGGING)},
    {"/loguru/", NULL, SERVES(CAUSE_LOGGING)},
    {"/tensorboard/", NULL, SERVES(CAUSE_LOGGING)},
    {"/tensorboardX/", NULL, SERVES(CAUSE_LOGGING)},
    {"/wandb/", NULL, SERVES(CAUSE_LOGGING)},
    {"/mlflow/tracking/", NULL, SERVES(CAUSE_LOGGING)},
    {"/mlflow/store/", NULL, SERVES(CAUSE_LOGGING)},
    {"/logger_connector/logger_connector.py", "log_metrics", WRAPS(CAUSE_LOGGING)},
    {"/logger_connector/result.py", NULL, SERVES(CAUSE_LOGGING)},
    {"/lightning/pytorch/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/lightning/fabric/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/pytorch_lightning/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/lightning_fabric/loggers/", NULL, SERVES(CAUSE_LOGGING)},
    {"/callbacks/progress/", NULL, SERVES(CAUSE_LOGGING)},
    {"/core/module.py", "log", SERVES(CAUSE_LOGGING)},
    {"/transformers/trainer.py", "log", WRAPS(CAUSE_LOGGING)},
    {"/transformers/trainer_callback.py", "on_log", WRAPS(CAUSE_LOGGING)},
    {"/ipykernel/iostream.py", NULL, SERVES(CAUSE_LOGGING)},
    {"/IPython/core/display_functions.py", NULL, SERVES(CAUSE_LOGGING)},
    {"/torch/_tensor_str.py", NULL, SERVES(CAUSE_LOGGING)},

    {"/torch/serialization.py", "save", SERVES(CAUSE_CHECKPOINT)},
    {"/trainer/trainer.py", "save_checkpoint", WRAPS(CAUSE_CHECKPOINT)},
    {"/transformers/trainer.py", "_save_checkpoint", WRAPS(CAUSE_CHECKPOINT)},
    {"/transformers/", "save_pretrained", SERVES(CAUSE_CHECKPOINT)},
    {"/safetensors/", "save_file", SERVES(CAUSE_CHECKPOINT)},
    {"/torch/distributed/checkpoint/state_dict_saver.py", NULL, SERVES(CAUSE_CHECKPOINT)},

    {"/torch/_dynamo/convert_frame.py", "_compile", SERVES(CAUSE_COMPILE)},
    {"/torch/_inductor/compile_fx.py", NULL, SERVES(CAUSE_COMPILE)},
    {"/triton/compiler/compiler.py", "compile", SERVES(CAUSE_COMPILE)},
    {"/jax/_src/compiler.py", NULL, SERVES(CAUSE_COMPILE)},
    {"/cupy/cuda/compiler.py", NULL, SERVES(CAUSE_COMPILE)},

    {"/torch/cuda/memory.py", "empty_cache", SERVES(CAUSE_ALLOCATION)},
    {GC_FRAME, NULL, SERVES(CAUSE_GC)},

    {"/threading.py", "_bootstrap_inner", IS(FRAME_SPAWNS)},
    {"/threading.py", "run", IS(FRAME_SPAWNS)},
    {"/multiprocessing/process.py", "_bootstrap", IS(FRAME_SPAWNS)},
    {"/multiprocessing/process.py", "run", IS(FRAME_SPAWNS)},
    {"/multiprocessing/queues.py", "_feed", IS(FRAME_RELAYS)},
    {"/multiprocessing/pool.py", "_handle_results", IS(FRAME_RELAYS)},
    {"/concurrent/futures/process.py", "run", IS(FRAME_RELAYS)},
    {"/queue.py", "get", IS(FRAME_QUEUE)},
    {"/multiprocessing/queues.py", "get", IS(FRAME_QUEUE)},
    {"/multiprocessing/connection.py", "recv", IS(FRAME_QUEUE)},
    {"/multiprocessing/connection.py", "recv_bytes", IS(FRAME_QUEUE)},
    {"/multiprocessing/connection.py", "wait", IS(FRAME_QUEUE)},
    {"/multiprocessing/pool.py", "next", IS(FRAME_QUEUE)},
    {"/multiprocessing/pool.py", "get", IS(FRAME_QUEUE)},
    {"/concurrent/futures/_base.py", "result", IS(FRAME_QUEUE)},
    {"/concurrent/futures/_base.py", "as_completed", IS(FRAME_QUEUE)},

    {"/ipykernel/kernelapp.py", "start", IS(FRAME_SERVES_CELLS)},
    {"/IPython/core/interactiveshell.py", "run_code", IS(FRAME_RUNS_CELL)},

    {"/amp/grad_scaler.py", NULL, IS(FRAME_FRAMEWORK | FRAME_DECIDES)},
    {"/torch/optim/optimizer.py", "wrapper", IS(FRAME_FRAMEWORK | FRAME_OPTIMIZER)},
    {"/torch/nn/modules/module.py", "_call_impl", IS(FRAME_FRAMEWORK | FRAME_MODEL)},
    {"/torch/autograd/", NULL, IS(FRAME_FRAMEWORK | FRAME_MODEL)},
    {"/torch/", NULL, IS(FRAME_FRAMEWORK)},
    {"/triton/", NULL, IS(FRAME_FRAMEWORK)},
    {"/jax/", NULL, IS(FRAME_FRAMEWORK)},
    {"/cupy/", NULL, IS(FRAME_FRAMEWORK)},
    {"/paddle/", NULL, IS(FRAME_FRAMEWORK)},
    {"/tensorflow/", NULL, IS(FRAME_FRAMEWORK)},
    {"<frozen importlib", NULL, IS(FRAME_IMPORT)},
};

#define WAITS_FOR(purpose)                                                                         \
    { FRAME_YIELDS, purpose, 0, 0 }

/* A recording sees these waits as calls. A trace has only the functions' names to go by. */
static const struct rule TRACED_WAITS[] = {
    {"/http/client.py", NULL, WAITS_FOR(CAUSE_HOST_WAIT)},
    {"/subprocess.py", NULL, WAITS_FOR(CAUSE_HOST_WAIT)},
    {"/socket.py", NULL, WAITS_FOR(CAUSE_HOST_WAIT)},
    {"/requests/", NULL, WAITS_FOR(CAUSE_HOST_WAIT)},
    {"/urllib3/", NULL, WAITS_FOR(CAUSE_HOST_WAIT)},
    {"/torch/distributed/distributed_c10d.py", "barrier", WAITS_FOR(CAUSE_PEER_WAIT)},
    {"/torch/distributed/distributed_c10d.py", "monitored_barrier", WAITS_FOR(CAUSE_PEER_WAIT)},
};

static const char *const PACKAGE_FOLDERS[] = {"/site-packages/", "/dist-packages/", NULL};
static const char *const GENERATED_CODE[] = {"/torchinductor_", NULL};
static const char *const STANDARD_LIBRARY[] = {"/lib/python3", "/lib64/python3", NULL};
/* So that a framework is known even when it runs from a source tree. */
static const char *const FRAMEWORK_SOURCES[] = {"/torch/nn/modules/", "/torch/nn/functional.py",
                                                "/torch/utils/data/", "/torch/autograd/",
                                                "/torch/optim/",      "/torch/cuda/",
                                                "/torch/_",           NULL};
static const char *const NOTEBOOK_CELLS[] = {"<ipython-input", "<stdin>", "<timed ",
                                             "<magic-timeit>", NULL};
static const char *const INLINE_FUNCTIONS[] = {"<genexpr>", "<listcomp>", "<dictcomp>",
                                               "<setcomp>", "<lambda>",   NULL};
static const char *const SYSTEM_FOLDERS[] = {
    "/usr/lib", "/lib/", "/lib64/", "/usr/local/lib", "/usr/local/cuda", "/usr/include/", NULL};
static const char *const SYSTEM_HEADERS[] = {"/include/c++/", "/include/bits/", "/cuda_runtime",
                                             "/tmpxft_", NULL};

static struct frame_facts examine_native(const char *module, const char *file, const char *function,
                                         uint32_t line) {
    if (contains(function, "__device_stub_"))
        return (struct frame_facts){.roles = FRAME_LAUNCH_STUB};
    if (matches_any(module, starts_with, SYSTEM_FOLDERS) ||
        matches_any(module, contains, PACKAGE_FOLDERS) ||
        matches_any(file, starts_with, SYSTEM_FOLDERS) ||
        matches_any(file, contains, SYSTEM_HEADERS))
        return (struct frame_facts){0};
    /* Without debug information, the statically linked runtime looks like the program itself. */
    bool is_runtime = function[0] == '_' || starts_with(function, "cuda") ||
                      starts_with(function, "libcudart_static");
    return (struct frame_facts){.roles = line                         ? FRAME_USER
                                         : function[0] && !is_runtime ? FRAME_STAND_IN
                                                                      : 0};
}

static bool matches(const struct rule *rule, const char *file, const char *function) {
    return contains(file, rule->file) && (!rule->function || strcmp(function, rule->function) == 0);
}

static const struct rule *find_rule(const char *file, const char *function) {
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (matches(&RULES[i], file, function))
            return &RULES[i];
    return NULL;
}

static struct frame_facts examine_python(const char *file, const char *function, uint32_t line) {
    bool in_package = matches_any(file, contains, PACKAGE_FOLDERS);
    bool is_pseudo_file = file[0] == '<' && !matches_any(file, starts_with, NOTEBOOK_CELLS);
    bool is_entry_submissions = contains(file, "/bin/") && !contains(base_name(file), ".");
    if (!in_package && !is_pseudo_file && !is_entry_submissions && line &&
        !matches_any(file, contains, STANDARD_LIBRARY) &&
        !matches_any(file, contains, GENERATED_CODE) &&
        !matches_any(file, contains, FRAMEWORK_SOURCES)) {
        bool is_inline = matches_any(function, starts_with, INLINE_FUNCTIONS);
        return (struct frame_facts){.roles = FRAME_USER | (is_inline ? FRAME_INLINE : 0)};
    }
    /* The folders above an environment are the user's, and may be called anything. */
    for (const char *const *folder = PACKAGE_FOLDERS; *folder; folder++)
        if (contains(file, *folder))
            file = strstr(file, *folder);
    if (!in_package && contains(file, STANDARD_LIBRARY[0]))
        file = strstr(file, STANDARD_LIBRARY[0]);
    bool could_be_users = in_package || strcmp(file, "<string>") == 0;
    const struct rule *rule = find_rule(file, function);
    struct frame_facts facts =
        rule ? rule->facts
             : (struct frame_facts){.roles = could_be_users && line ? FRAME_STAND_IN : 0};
    /* A trainer is on every stack, and is worth naming only where it logs. */
    enum library library = library_of(file, function);
    facts.library = (uint8_t)(library >= LIBRARY_IMAGE_DECODING || facts.purpose == CAUSE_LOGGING
                                  ? library
                                  : LIBRARY_NONE);
    return facts;
}

static struct frame_facts examine_shortened_library(const char *file, const char *function,
                                                    uint32_t line) {
    char *whole = format_text("%s%s", PACKAGE_FOLDERS[0], file);
    struct frame_facts facts = examine_python(whole, function, line);
    for (size_t i = 0; i < COUNT_OF(TRACED_WAITS); i++)
        if (matches(&TRACED_WAITS[i], whole, function))
            facts = TRACED_WAITS[i].facts;
    free(whole);
    /* Most of the standard library's files lie in no package, and are never the job's own code. */
    facts.roles &= strchr(file, '/') ? UINT32_MAX : ~(uint32_t)FRAME_STAND_IN;
    return facts;
}

struct frame_facts rules_examine(const struct catalog *catalog, const struct frame *frame) {
    const char *file = catalog_text(catalog, frame->file);
    const char *function = catalog_text(catalog, frame->function);
    if (frame_is_label(frame))
        return rules_examine_label(function, frame->kind);
    if (frame->kind != FRAME_IS_CODE && rules_is_shortened_library(file))
        return examine_shortened_library(file, function, frame->line);
    return frame->module
               ? examine_native(catalog_text(catalog, frame->module), file, function, frame->line)
               : examine_python(file, function, frame->line);
}
