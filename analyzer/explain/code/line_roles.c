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

static struct call_counts *stack_counts(struct line_roles *line_roles, uint32_t stack) {
    VEC_EXTEND(&line_roles->stacks, (size_t)stack + 1);
    return &line_roles->stacks.items[stack];
}

void line_roles_observe(struct line_roles *line_roles, const struct call *call, enum io_use use) {
    if (use == USE_READ_DATA) {
        stack_counts(line_roles, call->stack)->reads += call->count;
        /* The scanf family does not say how much it read. */
        stack_counts(line_roles, call->stack)->read_bytes += MAX(call->bytes, call->count);
    } else if (use == USE_WRITE_LOG) {
        stack_counts(line_roles, call->stack)->log_writes += call->count;
    } else if (use == USE_WRITE_STATE) {
        stack_counts(line_roles, call->stack)->state_writes += call->count;
    } else if (call->kind == CALL_WRITE &&
               line_roles->roles->catalog->targets.items[call->target].kind == TARGET_SOCKET) {
        stack_counts(line_roles, call->stack)->sends += call->count;
    }
}

void line_roles_observe_launches(struct line_roles *line_roles, uint32_t stack, uint64_t count) {
    stack_counts(line_roles, stack)->launches += count;
}

static void add_counts(struct call_counts *total, const struct call_counts *counts) {
    total->reads += counts->reads;
    total->read_bytes += counts->read_bytes;
    total->log_writes += counts->log_writes;
    total->state_writes += counts->state_writes;
    total->sends += counts->sends;
    total->launches += counts->launches;
    total->model_launches += counts->model_launches;
}

static uint64_t function_key(const struct line_roles *line_roles, uint32_t id) {
    const struct frame *frame = &line_roles->roles->catalog->frames.items[id];
    return pair_key(frame->file, frame->function);
}

/* A program built without debug information has functions, but no lines. */
static bool is_users(const struct line_roles *line_roles, uint32_t frame) {
    uint32_t roles = line_roles->roles->frames.items[frame].roles;
    bool is_native = line_roles->roles->catalog->frames.items[frame].module;
    return (roles & FRAME_USER) ? !(roles & FRAME_INLINE) : is_native && (roles & FRAME_STAND_IN);
}

static void add_to_functions(struct line_roles *line_roles, uint32_t stack,
                             const struct call_counts *counts) {
    const struct stack *stacks = line_roles->roles->catalog->stacks.items;
    for (; stack; stack = stacks[stack].caller) {
        if (!is_users(line_roles, stacks[stack].frame))
            continue;
        uint64_t key = function_key(line_roles, stacks[stack].frame);
        uint32_t index = map_get(&line_roles->function_index, key);
        if (!index) {
            index = (uint32_t)line_roles->functions.count;
            VEC_EXTEND(&line_roles->functions, (size_t)index + 1);
            map_put(&line_roles->function_index, key, index);
        }
        add_counts(&line_roles->functions.items[index], counts);
    }
}

void line_roles_conclude(struct line_roles *line_roles, uint64_t steps) {
    line_roles->steps = steps;
    VEC_EXTEND(&line_roles->lines, line_roles->roles->frames.count);
    VEC_EXTEND(&line_roles->functions, 1);
    for (uint32_t stack = 1; stack < line_roles->stacks.count; stack++) {
        struct call_counts counts = line_roles->stacks.items[stack];
        const struct stack_roles *roles = stack_roles_of(line_roles->roles, stack);
        if (roles->purpose == CAUSE_LOGGING && counts.log_writes)
            add_to_functions(line_roles, stack,
                             &(struct call_counts){.log_writes = counts.log_writes});
        /* A line that calls a library with a purpose of its own is judged by that library. */
        if (roles->purpose || roles->importing)
            counts = (struct call_counts){.launches = counts.launches};
        if (!counts.reads && !counts.log_writes && !counts.state_writes && !counts.sends &&
            !counts.launches)
            continue;
        line_roles->launches += counts.launches;
        counts.model_launches = roles->in_model && roles->in_framework ? counts.launches : 0;
        if (roles->site)
            add_counts(&line_roles->lines.items[roles->site], &counts);
        if (roles->in_operator)
            line_roles->lines.items[roles->label].launches += counts.launches;
        add_to_functions(line_roles, stack, &counts);
    }
}

static const struct call_counts *line_counts(const struct line_roles *line_roles, uint32_t stack) {
    return &line_roles->lines.items[stack_roles_of(line_roles->roles, stack)->site];
}

/* A warning printed once from some line does not make that line logging. A buffered print writes
 * rarely too, so the bar is low. */
static bool is_habitual(uint64_t count) {
    return count >= 3;
}

enum cause line_roles_line_purpose(const struct line_roles *line_roles, uint32_t stack) {
    const struct call_counts *counts = line_counts(line_roles, stack);
    /* A library's whole loop, such as `model.learn()`, does a bit of everything. */
    if (counts->model_launches)
        return CAUSE_UNKNOWN;
    if (counts->state_writes)
        return CAUSE_CHECKPOINT;
    if (is_habitual(counts->reads) && counts->reads >= counts->log_writes)
        return CAUSE_DATA_LOADING;
    return is_habitual(counts->log_writes) ? CAUSE_LOGGING : CAUSE_UNKNOWN;
}

bool line_roles_line_launches(const struct line_roles *line_roles, uint32_t stack) {
    return line_counts(line_roles, stack)->launches > 0;
}

bool line_roles_operator_launches(const struct line_roles *line_roles, uint32_t stack) {
    return line_roles->lines.items[stack_roles_of(line_roles->roles, stack)->label].launches > 0;
}

static const struct call_counts *function_counts(const struct line_roles *line_roles,
                                                 uint32_t frame) {
    return &line_roles->functions
                .items[map_get(&line_roles->function_index, function_key(line_roles, frame))];
}

static enum cause function_purpose(const struct line_roles *line_roles, uint32_t frame) {
    const struct catalog *catalog = line_roles->roles->catalog;
    const struct call_counts *counts = function_counts(line_roles, frame);
    const char *name = catalog_text(catalog, catalog->frames.items[frame].function);
    /* The training loop does a bit of everything. It is known by the launches made under it, so
     * where no launch has a stack, no function can be cleared of being it. */
    if (counts->launches * 2 >= line_roles->launches)
        return CAUSE_UNKNOWN;
    if (counts->state_writes && matches_any(name, has_word, SAVING_WORDS))
        return CAUSE_CHECKPOINT;
    if ((counts->log_writes && matches_any(name, has_word, LOGGING_WORDS)) ||
        (counts->sends && matches_any(name, has_word, SENDING_WORDS)))
        return CAUSE_LOGGING;
    bool loads = is_habitual(counts->reads) && counts->reads * 2 >= line_roles->steps &&
                 counts->read_bytes >= line_roles->steps * SAMPLE_BYTES_MIN;
    return loads ? CAUSE_DATA_LOADING : CAUSE_UNKNOWN;
}

enum cause line_roles_function_purpose(const struct line_roles *line_roles, uint32_t stack) {
    const struct stack *stacks = line_roles->roles->catalog->stacks.items;
    enum cause purpose = CAUSE_UNKNOWN;
    for (; stack && !purpose; stack = stacks[stack].caller)
        if (is_users(line_roles, stacks[stack].frame))
            purpose = function_purpose(line_roles, stacks[stack].frame);
    return purpose;
}

bool line_roles_is_named_loader(const struct line_roles *line_roles, uint32_t stack) {
    const struct catalog *catalog = line_roles->roles->catalog;
    for (; stack; stack = catalog->stacks.items[stack].caller) {
        uint32_t frame = catalog->stacks.items[stack].frame;
        if (!is_users(line_roles, frame))
            continue;
        if (function_counts(line_roles, frame)->launches * 2 >= line_roles->launches)
            return false;
        if (matches_any(catalog_text(catalog, catalog->frames.items[frame].function), has_word,
                        LOADING_WORDS))
            return true;
    }
    return false;
}

bool line_roles_same_function(const struct line_roles *line_roles, uint32_t first,
                              uint32_t second) {
    uint32_t a = stack_roles_of(line_roles->roles, first)->site;
    uint32_t b = stack_roles_of(line_roles->roles, second)->site;
    return a && b && function_key(line_roles, a) == function_key(line_roles, b);
}

bool line_roles_leads_up_to(const struct line_roles *line_roles, uint32_t stack, uint32_t later) {
    const struct catalog *catalog = line_roles->roles->catalog;
    uint32_t goal = stack_roles_of(line_roles->roles, later)->site;
    for (; goal && stack; stack = catalog->stacks.items[stack].caller) {
        uint32_t frame = catalog->stacks.items[stack].frame;
        if (function_key(line_roles, frame) == function_key(line_roles, goal))
            return catalog->frames.items[goal].line - catalog->frames.items[frame].line <
                   STATEMENT_LINES;
    }
    return false;
}

void line_roles_free(struct line_roles *line_roles) {
    VEC_FREE(&line_roles->stacks);
    VEC_FREE(&line_roles->lines);
    VEC_FREE(&line_roles->functions);
    map_free(&line_roles->function_index);
}
