#include "explain/code/rules.h"

#include "frameworks/list.h"
#include "util/text.h"

static const char *const PACKAGE_FOLDERS[] = {"/site-packages/", "/dist-packages/", NULL};
static const char *const STANDARD_LIBRARY[] = {"/lib/python3", "/lib64/python3", NULL};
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

static struct frame_facts examine_python(const char *file, const char *function, uint32_t line) {
    bool in_package = matches_any(file, contains, PACKAGE_FOLDERS);
    bool is_pseudo_file = file[0] == '<' && !matches_any(file, starts_with, NOTEBOOK_CELLS);
    bool is_entry_script = contains(file, "/bin/") && !contains(base_name(file), ".");
    if (!in_package && !is_pseudo_file && !is_entry_script && line &&
        !matches_any(file, contains, STANDARD_LIBRARY) && !frameworks_own_code(file)) {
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
    const struct frame_facts *known = frameworks_examine_frame(file, function);
    struct frame_facts facts =
        known ? *known : (struct frame_facts){.roles = could_be_users && line ? FRAME_STAND_IN : 0};
    /* A trainer is on every stack, and is worth naming only where it logs. */
    enum library library = library_of(file, function);
    if (facts.purpose == CAUSE_LOGGING || (library && library_words(library).on_gpu))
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
