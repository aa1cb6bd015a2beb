#include "explain/code/rules.h"

#include "frameworks/list.h"
#include "frameworks/packages.h"
#include "util/text.h"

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

static uint32_t phase_by_name(const char *function) {
    static const char *const EVALUATING[] = {"eval",          "evaluate", "evaluation", "validate",
                                             "validation",    "valid",    "val",        "test",
                                             "estimate_loss", NULL};
    static const char *const ROLLING_OUT[] = {"rollout", "rollouts", "collect", NULL};
    return matches_any(function, has_word, EVALUATING)    ? FRAME_EVALUATES | FRAME_GUESS
           : matches_any(function, has_word, ROLLING_OUT) ? FRAME_ROLLS_OUT | FRAME_GUESS
                                                          : 0;
}

static uint32_t library_roles(const char *file, const char *function, bool in_package) {
    bool is_callable = !strcmp(function, "forward") || !strcmp(function, "__call__");
    bool may_be_program = in_package && !frameworks_know_library(package_path(file));
    return FRAME_LIBRARY | (frameworks_own_plumbing(file) ? FRAME_PASSES_ON : 0) |
           (is_callable ? FRAME_IS_CALLABLE : 0) | (may_be_program ? FRAME_MAY_BE_PROGRAM : 0);
}

static struct frame_facts examine_python(const char *file, const char *function, uint32_t line) {
    const char *inside = package_path(file);
    inside = inside == file ? NULL : inside;
    bool in_package = inside && !package_is_standard(file);
    bool is_pseudo_file = file[0] == '<' && !matches_any(file, starts_with, NOTEBOOK_CELLS);
    bool is_entry_script = contains(file, "/bin/") && !contains(base_name(file), ".");
    if (!inside && !is_pseudo_file && !is_entry_script && line && !frameworks_own_code(file)) {
        bool is_inline = matches_any(function, starts_with, INLINE_FUNCTIONS);
        return (struct frame_facts){.roles = FRAME_USER | (is_inline ? FRAME_INLINE : 0) |
                                             phase_by_name(function)};
    }
    /* The folders above a package are the user's, and may be called anything. */
    AUTO_FREE char *placed =
        inside ? format_text("%s%s", in_package ? PACKAGE_FOLDERS[0] : "/lib/python3/", inside)
               : NULL;
    file = placed ? placed : file;
    bool could_be_users = in_package || strcmp(file, "<string>") == 0;
    const struct frame_facts *known = frameworks_examine_frame(file, function);
    struct frame_facts facts =
        known ? *known : (struct frame_facts){.roles = could_be_users && line ? FRAME_STAND_IN : 0};
    facts.roles |= inside ? library_roles(file, function, in_package && line) : 0;
    facts.roles |= !known && (facts.roles & FRAME_MAY_BE_PROGRAM) ? phase_by_name(function) : 0;
    facts.roles |=
        is_entry_script || !strcmp(function, "_run_module_as_main") ? FRAME_STARTS_PROGRAM : 0;
    /* A trainer is on every stack, and is worth naming only where it logs. */
    enum library library = library_of(file, function);
    if (facts.purpose == CAUSE_LOGGING || (library && library_words(library).loading_fix))
        facts.library = (uint8_t)library;
    return facts;
}

static struct frame_facts examine_shortened_library(const char *file, const char *function,
                                                    uint32_t line) {
    AUTO_FREE char *whole = format_text("%s%s", PACKAGE_FOLDERS[0], file);
    const struct frame_facts *wait = frameworks_examine_wait(whole, function);
    struct frame_facts facts = wait ? *wait : examine_python(whole, function, line);
    /* Most of the standard library's files lie in no package, and are never the job's own code. */
    facts.roles &= strchr(file, '/') ? UINT32_MAX : ~(uint32_t)FRAME_STAND_IN;
    return facts;
}

struct frame_facts frame_examine(const struct catalog *catalog, const struct frame *frame) {
    const char *file = catalog_text(catalog, frame->file);
    const char *function = catalog_text(catalog, frame->function);
    if (frame_is_label(frame))
        return label_examine(function, frame->kind);
    if (frame->kind != FRAME_IS_CODE && frameworks_own_shortened_path(file))
        return examine_shortened_library(file, function, frame->line);
    return frame->module
               ? examine_native(catalog_text(catalog, frame->module), file, function, frame->line)
               : examine_python(file, function, frame->line);
}
