#include "explain/measure/code_facts.h"

#include "explain/code/python_flow.h"
#include "explain/code/python_source.h"
#include "text/style.h"
#include "util/source_text.h"
#include "util/text.h"

#include <stdio.h>

#define FILES_MAX 64
#define CALLERS_MAX 6
/* A cause that is smaller than this part of the time gets no finding. */
#define SHARE_MIN 0.01

static const char *const PROGRAM_CALLS[] = {"os.system(", "os.popen(", "subprocess.", NULL};
static const char *const TENSOR_CALLS[] = {"torch.tensor(", "as_tensor(", "Tensor(", NULL};
static const char *const PLAIN_WAITS[] = {".item(", ".cpu(",    ".tolist(",   ".numpy(",
                                          ".to(",   ".cuda(",   ".copy_(",    "ensor(",
                                          ".get(",  "asarray(", "ynchronize", NULL};

struct sources {
    const struct stack_role_table *roles;
    const struct catalog *catalog;
    statement_list files[FILES_MAX];
    size_t count;
    struct map by_file;
    struct map destinations; /* by file and statement; plus one */
};

struct place {
    const statement_list *statements;
    size_t index;
    const struct statement *statement; /* NULL if the source is not at hand */
};

static struct place place_of(struct sources *sources, uint32_t id) {
    const struct frame *frame = &sources->catalog->frames.items[id];
    const char *file = catalog_text(sources->catalog, frame->file);
    if (frame->kind != FRAME_IS_CODE || frame->module || !ends_with(file, ".py"))
        return (struct place){0};
    if (!map_get(&sources->by_file, frame->file)) {
        if (sources->count == FILES_MAX)
            return (struct place){0};
        AUTO_FREE char *text = source_contents(file, sources->catalog->began_at);
        sources->files[sources->count++] = python_statements(text ? text : "");
        map_put(&sources->by_file, frame->file, (uint32_t)sources->count);
    }
    const statement_list *list = &sources->files[map_get(&sources->by_file, frame->file) - 1];
    size_t index = statement_at(list, frame->line);
    return (struct place){list, index, index < list->count ? &list->items[index] : NULL};
}

static unsigned follow_once(struct sources *sources, uint32_t frame, size_t index) {
    uint64_t key = pair_key(sources->catalog->frames.items[frame].file, (uint32_t)index);
    if (!map_get(&sources->destinations, key))
        map_put(&sources->destinations, key,
                1 + python_follow(place_of(sources, frame).statements, index, NULL));
    return map_get(&sources->destinations, key) - 1;
}

static unsigned follow_frame(struct sources *sources, uint32_t frame) {
    struct place place = place_of(sources, frame);
    return place.statement ? follow_once(sources, frame, place.index) : GOES_OUT_OF_SIGHT;
}

/* A comprehension's result is its caller's, which is on the same statement. */
static unsigned follow_stack(struct sources *sources, uint32_t stack) {
    const struct stack *stacks = sources->catalog->stacks.items;
    unsigned destinations = GOES_TO_CALLER;
    for (int i = 0; stack && i < CALLERS_MAX && (destinations & GOES_TO_CALLER);
         stack = stacks[stack].caller) {
        if (sources->roles->frames.items[stacks[stack].frame].roles & FRAME_INLINE)
            continue;
        destinations &= ~(unsigned)GOES_TO_CALLER;
        destinations |= follow_frame(sources, stacks[stack].frame);
        i++;
    }
    return destinations;
}

static uint32_t up_to_site(const struct catalog *catalog, const struct stack_time *time) {
    uint32_t stack = time->stack;
    while (stack && catalog->stacks.items[stack].frame != time->site)
        stack = catalog->stacks.items[stack].caller;
    return stack;
}

/* What is passed is a name, or a list that is picked with no call, so next to none of the time goes
 * on working it out. */
static bool makes_tensor(const char *code) {
    for (const char *const *call = TENSOR_CALLS; *call; call++) {
        const char *at = strstr(code, *call);
        const char *passed = at ? at + strlen(*call) : "";
        size_t length =
            strspn(passed, *passed == '[' ? NAME_CHARACTERS ".[] " : NAME_CHARACTERS ".");
        if (length && (passed[length] == ',' || passed[length] == ')'))
            return true;
    }
    return false;
}

static uint32_t facts_of_destinations(unsigned destinations) {
    return (destinations & GOES_TO_ENVIRONMENT ? CODE_GIVES_ACTION : 0) |
           (destinations & GOES_TO_STOP_TEST ? CODE_ENDS_LOOP : 0) |
           (destinations & GOES_TO_GPU ? CODE_FEEDS_GPU : 0) |
           (destinations & GOES_TO_UPDATE ? CODE_UPDATES_TENSOR : 0) |
           (destinations == GOES_TO_REPORT ? CODE_ONLY_REPORTS : 0);
}

/* A function that gives the GPU nothing is one piece of work, whose loops are its own affair. */
static unsigned follow_work(struct sources *sources, uint32_t stack) {
    struct stack top = sources->catalog->stacks.items[stack];
    struct place place = place_of(sources, top.frame);
    if (!place.statements)
        return 0;
    size_t function = statement_function(place.statements, place.index);
    unsigned whole = function < place.statements->count ? follow_once(sources, top.frame, function)
                                                        : GOES_TO_GPU;
    if (whole & (GOES_TO_GPU | GOES_TO_ENVIRONMENT))
        return follow_stack(sources, stack);
    return (whole & ~(unsigned)(GOES_TO_STOP_TEST | GOES_TO_CALLER)) |
           (whole & GOES_TO_CALLER ? follow_stack(sources, top.caller) : 0);
}

static uint32_t facts_of_work(struct sources *sources, const struct stack_time *time) {
    const struct statement *line = place_of(sources, time->site).statement;
    uint32_t stack = up_to_site(sources->catalog, time);
    if (!line || !stack)
        return 0;
    return facts_of_destinations(follow_work(sources, stack)) |
           (statement_steps_environment(line) ? CODE_STEPS_ENVIRONMENT : 0) |
           (stack == time->stack && makes_tensor(line->code) ? CODE_MAKES_TENSOR : 0) |
           (matches_any(line->code, contains, PROGRAM_CALLS) ? CODE_RUNS_PROGRAM : 0);
}

/* A read-back is judged where it is made, which may be deep in a library. */
static uint32_t facts_of_wait(struct sources *sources, const struct stack_time *time) {
    uint32_t frame = sources->catalog->stacks.items[time->stack].frame;
    const struct frame_facts *known = &sources->roles->frames.items[frame];
    const struct statement *line = place_of(sources, frame).statement;
    bool in_library = frame != time->site && (known->roles & FRAME_LIBRARY) &&
                      !(known->roles & FRAME_FRAMEWORK) && !known->purpose;
    uint32_t facts = in_library ? CODE_IN_LIBRARY : 0;
    if (!line)
        return facts;
    bool synchronizes = contains(line->code, "synchronize(");
    facts |= statement_tests_for_nans(line) ? CODE_TESTS_FOR_NANS : 0;
    facts |= frame == time->site && !matches_any(line->code, contains, PLAIN_WAITS)
                 ? CODE_HIDES_READ_BACK
                 : 0;
    return facts | (synchronizes ? CODE_SYNCHRONIZES
                                 : facts_of_destinations(follow_stack(sources, time->stack)));
}

static struct code_part part_of(struct place place, uint32_t file, const position_list *reached) {
    struct code_part part = {.file = file};
    size_t count = 0;
    size_t last = 0;
    VEC_EACH (index, reached) {
        const struct statement *statement = &place.statements->items[*index];
        if (count && *index == last + 1)
            part.spans[count - 1].last = statement->last_line;
        else if (count < CODE_SPANS_MAX)
            part.spans[count++] = (struct line_span){statement->first_line, statement->last_line};
        else
            break;
        last = *index;
    }
    return part;
}

/* The model's work is never only watched, whatever becomes of its result. */
static bool runs_model(const struct sources *sources, const struct code_part *part) {
    const struct catalog *catalog = sources->catalog;
    for (uint32_t id = 1; id < catalog->stacks.count; id++) {
        struct stack stack = catalog->stacks.items[id];
        if ((sources->roles->frames.items[stack.frame].roles & (FRAME_MODEL | FRAME_OPTIMIZER)) &&
            stack_is_in(catalog, stack.caller, part))
            return true;
    }
    return false;
}

static void find_watcher(struct sources *sources, struct cause_evidence *idle, struct place place,
                         uint32_t file) {
    size_t function = statement_function(place.statements, place.index);
    AUTO_FREE position_list reached = {0};
    if (function == place.statements->count ||
        python_follow(place.statements, function, &reached) != GOES_TO_REPORT)
        return;
    struct code_part part = part_of(place, file, &reached);
    if (!runs_model(sources, &part))
        idle->watcher = part;
}

/* The one name that changes the advice says nothing of the user. */
static void name_program(struct cause_evidence *idle, struct place place) {
    struct label name = python_program_of(place.statements, place.index);
    if (strlen(name.text) < sizeof idle->program &&
        (!style_chosen()->redacts || !strcmp(name.text, "nvidia-smi")))
        memcpy(idle->program, name.text, strlen(name.text) + 1);
}

static void examine_largest_site(struct sources *sources, struct cause_evidence *idle) {
    struct place place = place_of(sources, idle->sites[0].frame);
    uint32_t file = sources->catalog->frames.items[idle->sites[0].frame].file;
    if (!place.statement)
        return;
    AUTO_FREE position_list reached = {0};
    python_follow(place.statements, place.index, &reached);
    idle->users = part_of(place, file, &reached);
    name_program(idle, place);
    if (idle->cause == CAUSE_SYNC)
        find_watcher(sources, idle, place, file);
}

void gather_code_facts(struct device_report *device, const struct classified *classified) {
    static const enum cause READ[] = {CAUSE_SYNC,      CAUSE_TRANSFER, CAUSE_HOST_COMPUTE,
                                      CAUSE_HOST_WAIT, CAUSE_LOGGING,  CAUSE_DATA_LOADING};
    struct sources sources = {.roles = classified->roles, .catalog = classified->roles->catalog};
    for (size_t i = 0; i < COUNT_OF(READ) && classified->kept; i++) {
        struct cause_evidence *idle = &device->evidence[READ[i]];
        if ((double)idle->ns < SHARE_MIN * report_window_ns(device))
            continue;
        bool waits = idle->cause == CAUSE_SYNC || idle->cause == CAUSE_TRANSFER;
        VEC_EACH (time, &idle->stacks)
            time->facts = waits ? facts_of_wait(&sources, time) : facts_of_work(&sources, time);
        examine_largest_site(&sources, idle);
    }
    for (size_t i = 0; i < sources.count; i++)
        statements_free(&sources.files[i]);
    map_free(&sources.by_file);
    map_free(&sources.destinations);
}
