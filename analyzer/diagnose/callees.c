#include "diagnose/callees.h"

#include "explain/code/python_source.h"
#include "frameworks/packages.h"
#include "text/language.h"
#include "text/style.h"
#include "util/source_text.h"
#include "util/tally.h"
#include "util/text.h"

#include <stdio.h>

/* Naming a frame reads its file, so the smallest are left out. */
#define FRAMES_NAMED 48

DEFINE_ORDER(compare_callees, struct callee, COMPARE(b->ns, a->ns))

struct callee callee_of_frame(const struct catalog *catalog, uint32_t id) {
    const struct frame *frame = &catalog->frames.items[id];
    const char *file = catalog_text(catalog, frame->file);
    const char *function = catalog_text(catalog, frame->function);
    const char *path = package_path(file);
    struct callee callee = {0};
    if (!path || (style_chosen()->redacts && !package_is_public(file)))
        return callee;
    AUTO_FREE char *source = source_contents(file, catalog->began_at);
    struct label owner = source ? python_class_at(source, frame->line) : (struct label){""};
    /* An object that is called goes by its class. */
    bool is_called = !strcmp(function, "forward") || !strcmp(function, "__call__");
    snprintf(callee.package, sizeof callee.package, "%.*s", (int)strcspn(path, "/."), path);
    snprintf(callee.function, sizeof callee.function, "%.60s%s%.60s", owner.text,
             owner.text[0] && !is_called ? "." : "", owner.text[0] && is_called ? "" : function);
    return callee;
}

struct callees callees_of(const struct stack_times *times, uint32_t site) {
    struct tally frames = {0};
    VEC_EACH (time, times)
        if (!site || time->site == site)
            tally_add(&frames, time->callee, time->ns);
    struct tally_entry largest[FRAMES_NAMED];
    tally_finish(&frames, largest, FRAMES_NAMED);
    AUTO_FREE VEC(struct callee) named = {0};
    for (size_t i = 0; i < FRAMES_NAMED && largest[i].key; i++) {
        struct callee callee = callee_of_frame(times->catalog, (uint32_t)largest[i].key);
        size_t at = 0;
        while (at < named.count && (strcmp(named.items[at].function, callee.function) != 0 ||
                                    strcmp(named.items[at].package, callee.package) != 0))
            at++;
        if (at == named.count)
            VEC_PUSH(&named, callee);
        named.items[at].ns += callee.package[0] ? largest[i].ns : 0;
    }
    VEC_SORT(&named, compare_callees);
    struct callees callees = {0};
    for (size_t i = 0; i < MIN(named.count, CALLEES_MAX); i++)
        callees.items[i] = named.items[i];
    return callees;
}

struct label callee_label(const struct callee *callee) {
    return format_label(tr("%s (%s)"), callee->function, callee->package);
}
