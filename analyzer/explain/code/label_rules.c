#include "explain/code/rules.h"

#include "frameworks/list.h"
#include "util/text.h"

#include <ctype.h>

#define WORDS_MAX 48U

/* Names that users give, by their letters alone. The whole name must match: "log_prob" is no
 * logging, and "optimizer step" is no training step. Each has a space on both sides. */
static const struct {
    const char *names;
    struct frame_facts facts;
} USERS_NAMES[] = {
    {" step stepto trainstep trainingstep globalstep iteration iter trainiteration trainiter"
     " trainingiteration batch trainbatch benchmarkstep epochstep epochbatch ",
     IS(FRAME_STEP)},
    {" dataloading dataload dataloader loaddata loadingdata loadbatch getbatch nextbatch fetchbatch"
     " fetchdata readdata databatch ",
     WRAPS(CAUSE_DATA_LOADING)},
    {" logging logger logmetrics logstep logloss logstats printstats printloss wandb wandblog"
     " tensorboard ",
     WRAPS(CAUSE_LOGGING)},
    {" savecheckpoint checkpointsave saveckpt savemodel savestate ", WRAPS(CAUSE_CHECKPOINT)},
    {" init initialize initialization initialise initmodel initializemodel modelinit setup "
     "startup ",
     IS(FRAME_STARTUP)},
};

/* Benchmarks bury the word in long names, so it counts anywhere but in these. */
static const char *const NOT_WARM_UPS[] = {"afterwarmup", "postwarmup",    "nowarmup", "nonwarmup",
                                           "withwarmup",  "withoutwarmup", "lrwarmup", "warmuplr",
                                           "warmupsched", "warmupdone",    NULL};

/* CUPTI reports these as overhead of its own, though the job would have them anyway. */
static const char *const LOADING_OVERHEADS[] = {"Function Loading", "Module Loading", "dlopen",
                                                NULL};
static const char *const INNOCENT_OVERHEADS[] = {"Command Buffer Full", "dlclose", "Unknown", NULL};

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
        if (contains(USERS_NAMES[i].names, letters))
            facts = USERS_NAMES[i].facts;
    facts.roles |= FRAME_GUESS;
    return facts;
}

struct frame_facts label_examine(const char *name, enum frame_kind kind) {
    if (kind == FRAME_IS_CALL)
        return (struct frame_facts){0};
    if (kind == FRAME_IS_OVERHEAD)
        return (struct frame_facts){
            .purpose = matches_any(name, contains, LOADING_OVERHEADS)    ? CAUSE_COMPILE
                       : matches_any(name, contains, INNOCENT_OVERHEADS) ? CAUSE_UNKNOWN
                                                                         : CAUSE_PROFILER};
    const struct frame_facts *known = frameworks_examine_label(name, kind == FRAME_IS_BUILT_IN);
    if (known)
        return *known;
    /* Before version 1.10, PyTorch shows only the nodes, and not the engine that runs them. */
    if (kind == FRAME_IS_OPERATOR && contains(name, "Backward"))
        return (struct frame_facts){.roles = FRAME_MODEL | FRAME_BACKWARD};
    return kind == FRAME_IS_RANGE ? guess_range(name) : (struct frame_facts){0};
}
