#include "explain/code/line_roles.h"

#include "util/text.h"

#include <ctype.h>

/* Writing a line does not make a whole function a logger, unless its name says so too. */
static const char *const LOGGING_WORDS[] = {"log",  "logs",  "logger", "logging", "print",
                                            "dump", "write", "report", "show",    NULL};
static const char *const SENDING_WORDS[] = {"log",     "logs",  "logger",    "report", "metric",
                                            "metrics", "track", "telemetry", NULL};
static const char *const SAVING_WORDS[] = {"save", "checkpoint", "ckpt", "snapshot", NULL};

static const char *const LOADING_WORDS[] = {
    "load",    "loader", "batch", "batches",    "sample",   "getitem", "collate",
    "augment", "decode", "fetch", "preprocess", "tokenize", NULL};

static struct habit *stack_habit(struct habits *habits, uint32_t stack) {
    VEC_EXTEND(&habits->stacks, (size_t)stack + 1);
    return &habits->stacks.items[stack];
}

void habits_observe(struct habits *habits, const struct call *call, enum io_use use) {
    if (use == USE_READ_DATA) {
        stack_habit(habits, call->stack)->reads += call->count;
        /* The scanf family does not say how much it read. */
        stack_habit(habits, call->stack)->read_bytes += MAX(call->bytes, call->count);
    } else if (use == USE_WRITE_LOG) {
        stack_habit(habits, call->stack)->log_writes += call->count;
    } else if (use == USE_WRITE_STATE) {
        stack_habit(habits, call->stack)->state_writes += call->count;
    } else if (call->kind == CALL_WRITE &&
               habits->traits->catalog->targets.items[call->target].kind == TARGET_SOCKET) {
        stack_habit(habits, call->stack)->sends += call->count;
    }
}

void habits_observe_launches(struct habits *habits, uint32_t stack, uint64_t count) {
    stack_habit(habits, stack)->launches += count;
}

static void add_habit(struct habit *total, const struct habit *habit) {
    total->reads += habit->reads;
    total->read_bytes += habit->read_bytes;
    total->log_writes += habit->log_writes;
    total->state_writes += habit->state_writes;
    total->sends += habit->sends;
    total->launches += habit->launches;
}

static uint64_t function_key(const struct habits *habits, uint32_t id) {
    const struct frame *frame = &habits->traits->catalog->frames.items[id];
    return pair_key(frame->file, frame->function);
}

/* A program built without debug information has functions, but no lines. */
static bool is_users(const struct habits *habits, uint32_t frame) {
    uint32_t roles = habits->traits->frames.items[frame].roles;
    bool is_native = habits->traits->catalog->frames.items[frame].module;
    return (roles & FRAME_USER) ? !(roles & FRAME_INLINE) : is_native && (roles & FRAME_STAND_IN);
}

static void add_to_functions(struct habits *habits, uint32_t stack, const struct habit *habit) {
    const struct stack *stacks = habits->traits->catalog->stacks.items;
    for (; stack; stack = stacks[stack].caller) {
        if (!is_users(habits, stacks[stack].frame))
            continue;
        uint64_t key = function_key(habits, stacks[stack].frame);
        uint32_t index = map_get(&habits->function_index, key);
        if (!index) {
            index = (uint32_t)habits->functions.count;
            VEC_EXTEND(&habits->functions, (size_t)index + 1);
            map_put(&habits->function_index, key, index);
        }
        add_habit(&habits->functions.items[index], habit);
    }
}

void habits_conclude(struct habits *habits, uint64_t steps) {
    habits->steps = steps;
    VEC_EXTEND(&habits->lines, habits->traits->frames.count);
    VEC_EXTEND(&habits->functions, 1);
    for (uint32_t stack = 1; stack < habits->stacks.count; stack++) {
        struct habit habit = habits->stacks.items[stack];
        const struct traits *traits = traits_of(habits->traits, stack);
        if (traits->purpose == CAUSE_LOGGING && habit.log_writes)
            add_to_functions(habits, stack, &(struct habit){.log_writes = habit.log_writes});
        /* A line that calls a library with a purpose of its own is judged by that library. */
        if (traits->purpose || traits->importing)
            habit = (struct habit){.launches = habit.launches};
        if (!habit.reads && !habit.log_writes && !habit.state_writes && !habit.sends &&
            !habit.launches)
            continue;
        habits->launches += habit.launches;
        if (traits->site)
            add_habit(&habits->lines.items[traits->site], &habit);
        add_to_functions(habits, stack, &habit);
    }
}

static const struct habit *line_habit(const struct habits *habits, uint32_t stack) {
    return &habits->lines.items[traits_of(habits->traits, stack)->site];
}

/* A warning printed once from some line does not make that line logging. A buffered print writes
 * rarely too, so the bar is low. */
static bool is_habitual(uint64_t count) {
    return count >= 3;
}

enum cause habits_line_purpose(const struct habits *habits, uint32_t stack) {
    const struct habit *habit = line_habit(habits, stack);
    if (habit->state_writes)
        return CAUSE_CHECKPOINT;
    if (is_habitual(habit->reads) && habit->reads >= habit->log_writes)
        return CAUSE_DATA_LOADING;
    return is_habitual(habit->log_writes) ? CAUSE_LOGGING : CAUSE_UNKNOWN;
}

bool habits_line_launches(const struct habits *habits, uint32_t stack) {
    return line_habit(habits, stack)->launches > 0;
}

/* Words are split at anything but a lower-case letter, which suits snake_case and camelCase. */
static bool has_word(const char *name, const char *word) {
    size_t length = strlen(word);
    for (const char *at = name; (at = strcasestr(at, word)); at++) {
        bool starts = at == name || !isalpha((unsigned char)at[-1]) || isupper((unsigned char)*at);
        if (starts && !islower((unsigned char)at[length]))
            return true;
    }
    return false;
}

static const struct habit *function_habit(const struct habits *habits, uint32_t frame) {
    return &habits->functions.items[map_get(&habits->function_index, function_key(habits, frame))];
}

static enum cause function_purpose(const struct habits *habits, uint32_t frame) {
    const struct catalog *catalog = habits->traits->catalog;
    const struct habit *habit = function_habit(habits, frame);
    const char *name = catalog_text(catalog, catalog->frames.items[frame].function);
    /* The training loop does a bit of everything. It is known by the launches made under it, so
     * where no launch has a stack, no function can be cleared of being it. */
    if (habit->launches * 2 >= habits->launches)
        return CAUSE_UNKNOWN;
    if (habit->state_writes && matches_any(name, has_word, SAVING_WORDS))
        return CAUSE_CHECKPOINT;
    if ((habit->log_writes && matches_any(name, has_word, LOGGING_WORDS)) ||
        (habit->sends && matches_any(name, has_word, SENDING_WORDS)))
        return CAUSE_LOGGING;
    bool loads = is_habitual(habit->reads) && habit->reads * 2 >= habits->steps &&
                 habit->read_bytes >= habits->steps * SAMPLE_BYTES_MIN;
    return loads ? CAUSE_DATA_LOADING : CAUSE_UNKNOWN;
}

enum cause habits_function_purpose(const struct habits *habits, uint32_t stack) {
    const struct stack *stacks = habits->traits->catalog->stacks.items;
    enum cause purpose = CAUSE_UNKNOWN;
    for (; stack && !purpose; stack = stacks[stack].caller)
        if (is_users(habits, stacks[stack].frame))
            purpose = function_purpose(habits, stacks[stack].frame);
    return purpose;
}

bool habits_is_named_loader(const struct habits *habits, uint32_t stack) {
    const struct catalog *catalog = habits->traits->catalog;
    for (; stack; stack = catalog->stacks.items[stack].caller) {
        uint32_t frame = catalog->stacks.items[stack].frame;
        if (!is_users(habits, frame))
            continue;
        if (function_habit(habits, frame)->launches * 2 >= habits->launches)
            return false;
        if (matches_any(catalog_text(catalog, catalog->frames.items[frame].function), has_word,
                        LOADING_WORDS))
            return true;
    }
    return false;
}

bool habits_same_function(const struct habits *habits, uint32_t first, uint32_t second) {
    uint32_t a = traits_of(habits->traits, first)->site;
    uint32_t b = traits_of(habits->traits, second)->site;
    return a && b && function_key(habits, a) == function_key(habits, b);
}

bool habits_leads_up_to(const struct habits *habits, uint32_t stack, uint32_t later) {
    const struct catalog *catalog = habits->traits->catalog;
    uint32_t goal = traits_of(habits->traits, later)->site;
    for (; goal && stack; stack = catalog->stacks.items[stack].caller) {
        uint32_t frame = catalog->stacks.items[stack].frame;
        if (function_key(habits, frame) == function_key(habits, goal))
            return catalog->frames.items[goal].line - catalog->frames.items[frame].line <
                   STATEMENT_LINES;
    }
    return false;
}

void habits_free(struct habits *habits) {
    VEC_FREE(&habits->stacks);
    VEC_FREE(&habits->lines);
    VEC_FREE(&habits->functions);
    map_free(&habits->function_index);
}
