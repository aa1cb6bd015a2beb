/* What the name of an operator, a range or a built-in function says. */
#include "explain/code/frame_rules.h"

#include "model/events.h"
#include "util/text.h"

#include <ctype.h>

#define WORDS_MAX 48U

struct rule {
    const char *text;
    struct frame_facts facts;
};

#define RANGE_FOR(purpose)                                                                         \
    { FRAME_WRAPS_USER, purpose, 0, 0 }
#define BUILT_IN_FOR(purpose)                                                                      \
    { FRAME_YIELDS, purpose, 0, 0 }

/* Names that libraries give. The first row whose text begins a name decides. */
static const struct rule KNOWN_NAMES[] = {
    {LOADER_RANGE "_SingleProcess",
     {FRAME_WRAPS_USER, CAUSE_DATA_LOADING, LOADING_IN_TRAINING_THREAD, 0}},
    {LOADER_RANGE "_MultiProcessing",
     {FRAME_WRAPS_USER, CAUSE_DATA_LOADING, LOADING_IN_WORKERS, 0}},
    {LOADER_RANGE, RANGE_FOR(CAUSE_DATA_LOADING)},
    {"enumerate(DataPipe)#", RANGE_FOR(CAUSE_DATA_LOADING)},
    {PROFILER_STEP, {FRAME_STEP, 0, 0, 0}},
    {"Optimizer.step#", {FRAME_FRAMEWORK | FRAME_OPTIMIZER, 0, 0, 0}},
    {"autograd::engine::", {FRAME_MODEL | FRAME_BACKWARD, 0, 0, 0}},
    {"torch::autograd::", {FRAME_MODEL | FRAME_BACKWARD, 0, 0, 0}},
    {"nn.Module: ", {FRAME_FRAMEWORK | FRAME_MODEL, 0, 0, 0}},
    {"aten::is_nonzero", {FRAME_DECIDES, 0, 0, 0}},
    {"aten::equal", {FRAME_DECIDES, 0, 0, 0}},
    {"aten::nonzero", {FRAME_SHAPES, 0, 0, 0}},
    {"aten::masked_select", {FRAME_SHAPES, 0, 0, 0}},
    {"aten::_unique", {FRAME_SHAPES, 0, 0, 0}},
    {"aten::unique", {FRAME_SHAPES, 0, 0, 0}},
    {"aten::repeat_interleave", {FRAME_SHAPES, 0, 0, 0}},
    {"Python GC", RANGE_FOR(CAUSE_GC)},
    {"entire_frame_compile", RANGE_FOR(CAUSE_COMPILE)},
    {"backend_compile", RANGE_FOR(CAUSE_COMPILE)},
    {"_compile.", RANGE_FOR(CAUSE_COMPILE)},
    {"compile_fx", RANGE_FOR(CAUSE_COMPILE)},
    {"CachingAutotuner.", RANGE_FOR(CAUSE_COMPILE)},
    {"MPI_Init", {FRAME_STARTUP, 0, 0, 0}},
    {"MPI_", RANGE_FOR(CAUSE_PEER_WAIT)},
};

static const struct rule BUILT_INS[] = {
    {"print", BUILT_IN_FOR(CAUSE_LOGGING)},
    {"_io.TextIOWrapper.write", BUILT_IN_FOR(CAUSE_LOGGING)},
    {"_io.TextIOWrapper.flush", BUILT_IN_FOR(CAUSE_LOGGING)},
    {"_io.BufferedReader.read", BUILT_IN_FOR(CAUSE_DATA_LOADING)},
    {"sleep", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"_thread.lock.acquire", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"_thread.RLock.acquire", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"_multiprocessing.SemLock.acquire", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"select.", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"socket.", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"_ssl._SSLSocket.", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"waitpid", BUILT_IN_FOR(CAUSE_HOST_WAIT)},
    {"_cuda_emptyCache", BUILT_IN_FOR(CAUSE_ALLOCATION)},
};

/* Names that users give, by their letters alone. The whole name must match: "log_prob" is no
 * logging, and "optimizer step" is no training step. Each has a space on both sides. */
static const struct rule USERS_NAMES[] = {
    {" step stepto trainstep trainingstep globalstep iteration iter trainiteration trainiter"
     " trainingiteration batch trainbatch benchmarkstep epochstep epochbatch ",
     {FRAME_STEP, 0, 0, 0}},
    {" dataloading dataload dataloader loaddata loadingdata loadbatch getbatch nextbatch fetchbatch"
     " fetchdata readdata databatch ",
     RANGE_FOR(CAUSE_DATA_LOADING)},
    {" logging logger logmetrics logstep logloss logstats printstats printloss wandb wandblog"
     " tensorboard ",
     RANGE_FOR(CAUSE_LOGGING)},
    {" savecheckpoint checkpointsave saveckpt savemodel savestate ", RANGE_FOR(CAUSE_CHECKPOINT)},
    {" init initialize initialization initialise initmodel initializemodel modelinit setup "
     "startup ",
     {FRAME_STARTUP, 0, 0, 0}},
};

/* Benchmarks bury the word in long names, so it counts anywhere but in these. */
static const char *const NOT_WARM_UPS[] = {"afterwarmup", "postwarmup",    "nowarmup", "nonwarmup",
                                           "withwarmup",  "withoutwarmup", "lrwarmup", "warmuplr",
                                           "warmupsched", "warmupdone",    NULL};

/* CUPTI reports these as overhead of its own, though the job would have them anyway. */
static const char *const LOADING_OVERHEADS[] = {"Function Loading", "Module Loading", "dlopen",
                                                NULL};
static const char *const INNOCENT_OVERHEADS[] = {"Command Buffer Full", "dlclose", "Unknown", NULL};

static const struct rule *find_by_prefix(const char *name, const struct rule *rules, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (starts_with(name, rules[i].text))
            return &rules[i];
    return NULL;
}

static bool is_warm_up(const char *letters) {
    return contains(letters, "warmup") && !matches_any(letters, contains, NOT_WARM_UPS);
}

static struct frame_facts guess_range(const char *name) {
    char letters[WORDS_MAX + sizeof "  "] = " ";
    size_t length = 1;
    for (; *name && length <= WORDS_MAX; name++)
        if (isalpha((unsigned char)*name) || (*name & 0x80))
            letters[length++] = (char)tolower((unsigned char)*name);
    letters[length] = ' ';
    struct frame_facts facts = {.roles = is_warm_up(letters) ? FRAME_STARTUP : 0};
    for (size_t i = 0; !facts.roles && i < COUNT_OF(USERS_NAMES); i++)
        if (contains(USERS_NAMES[i].text, letters))
            facts = USERS_NAMES[i].facts;
    facts.roles |= FRAME_GUESS;
    return facts;
}

struct frame_facts rules_examine_label(const char *name, enum frame_kind kind) {
    if (kind == FRAME_IS_CALL)
        return (struct frame_facts){0};
    if (kind == FRAME_IS_OVERHEAD)
        return (struct frame_facts){
            .purpose = matches_any(name, contains, LOADING_OVERHEADS)    ? CAUSE_COMPILE
                       : matches_any(name, contains, INNOCENT_OVERHEADS) ? CAUSE_UNKNOWN
                                                                         : CAUSE_PROFILER};
    const struct rule *rule = kind == FRAME_IS_BUILT_IN
                                  ? find_by_prefix(name, BUILT_INS, COUNT_OF(BUILT_INS))
                                  : find_by_prefix(name, KNOWN_NAMES, COUNT_OF(KNOWN_NAMES));
    if (rule)
        return rule->facts;
    /* Before version 1.10, PyTorch shows only the nodes, and not the engine that runs them. */
    if (kind == FRAME_IS_OPERATOR && contains(name, "Backward"))
        return (struct frame_facts){.roles = FRAME_MODEL | FRAME_BACKWARD};
    return kind == FRAME_IS_RANGE ? guess_range(name) : (struct frame_facts){0};
}
