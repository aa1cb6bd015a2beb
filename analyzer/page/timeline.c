/* A device's excerpts. Slices are flat runs of numbers, timed from the start of their excerpt. */
#include "explain/timeline/excerpt_rows.h"
#include "frameworks/list.h"
#include "model/collective.h"
#include "page/sections.h"
#include "text/kernel_name.h"
#include "text/language.h"
#include "text/style.h"
#include "util/text.h"

/* The actions that some excerpt shows, numbered from 1 in order of appearance. */
struct shown_actions {
    struct excerpt_builder builder;
    VEC(uint32_t) numbers; /* by doing */
    VEC(uint32_t) actions;
};

static uint32_t number_of(struct shown_actions *shown, uint32_t action) {
    VEC_EXTEND(&shown->numbers, (size_t)action + 1);
    if (action && !shown->numbers.items[action])
        shown->numbers.items[action] = 1 + (uint32_t)VEC_PUSH(&shown->actions, action);
    return shown->numbers.items[action];
}

static void write_span(json_writer json, const struct excerpt *excerpt,
                       const struct segment *slice) {
    json_integer(json, NULL, slice->start - excerpt->span.start);
    json_integer(json, NULL, slice->end - slice->start);
    json_integer(json, NULL, slice->count);
    json_integer(json, NULL, slice->ns);
}

static void write_chain(json_writer json, struct shown_actions *shown,
                        const struct excerpt *excerpt, const struct excerpt_gap *gap) {
    JSON_ARRAY(json, NULL);
    for (uint32_t i = 0; i < gap->link_count; i++) {
        const struct chain_link *link = &excerpt->links.items[gap->first_link + i];
        JSON_ARRAY(json, NULL);
        json_integer(json, NULL, link->row);
        json_integer(json, NULL, link->ns);
        for (size_t j = 0; j < LINK_ACTIONS && link->actions[j].action; j++) {
            json_integer(json, NULL, number_of(shown, link->actions[j].action));
            json_integer(json, NULL, link->actions[j].ns);
        }
    }
}

static void write_gaps(json_writer json, struct shown_actions *shown,
                       const struct excerpt *excerpt) {
    JSON_ARRAY(json, "gaps");
    VEC_EACH (slice, &excerpt->idle) {
        const struct excerpt_gap *gap = &excerpt->gaps.items[slice->action];
        write_span(json, excerpt, slice);
        json_integer(json, NULL, gap->label.cause);
        page_write_causes(json, NULL, gap->label.causes);
        json_string(json, NULL, site_label(gap->label.site).text);
        json_integer(json, NULL, number_of(shown, gap->work));
        json_integer(json, NULL, gap->is_copy);
        json_integer(json, NULL, gap->queued_ns);
        write_chain(json, shown, excerpt, gap);
    }
}

static char *name_row(const struct catalog *catalog, const struct excerpt_row *row) {
    if (row->role == ROW_OF_STREAM)
        return row->id ? format_text(tr("GPU stream %u"), catalog->streams.items[row->id].number)
                       : format_text("%s", tr("other GPU streams"));
    const struct thread *thread = &catalog->threads.items[row->id];
    if (row->role == ROW_OF_TRAINER)
        return format_text("%s", tr("training thread"));
    const struct process *process = &catalog->processes.items[thread->process];
    if (row->role == ROW_OF_WORKER && !process->used_cuda && thread->tid != process->pid &&
        !catalog_is_imported(catalog))
        return format_text(tr("helper of worker %u"), process->pid);
    if (row->role == ROW_OF_WORKER)
        return format_text(tr("worker %u"), thread->tid);
    return format_text(tr("thread %u"), thread->tid);
}

/* PyTorch's traces have names such as "thread 25286 (python3)". Only the names that PyTorch gives
 * are sure to say nothing of the user. */
static char *name_thread(const struct catalog *catalog, uint32_t thread) {
    const char *name = catalog_text(catalog, catalog->threads.items[thread].name);
    if (style_chosen()->redacts && !frameworks_own_thread(name))
        name = "";
    const char *inner =
        starts_with(name, "thread ") && ends_with(name, ")") ? strchr(name, '(') : NULL;
    return inner ? format_text("%.*s", (int)strlen(inner) - 2, inner + 1) : format_text("%s", name);
}

static void write_row(json_writer json, struct shown_actions *shown, const struct excerpt *excerpt,
                      const struct excerpt_row *row) {
    const struct catalog *catalog = &shown->builder.concluded->catalog;
    JSON_OBJECT(json, NULL);
    json_new_text(json, "name", name_row(catalog, row));
    if (row->role == ROW_OF_STREAM)
        json_bool(json, "onGpu", true);
    else
        json_new_text(json, "thread", name_thread(catalog, row->id));
    json_open_array(json, "slices");
    VEC_EACH (slice, &row->slices) {
        write_span(json, excerpt, slice);
        json_integer(json, NULL, number_of(shown, slice->action));
    }
    json_close(json);
}

static void write_excerpt(json_writer json, struct shown_actions *shown,
                          const struct excerpt *excerpt, const struct device_report *device) {
    static const char *const KINDS[] = {[EXCERPT_TYPICAL] = "typicalStep",
                                        [EXCERPT_SLOW] = "slowStep",
                                        [EXCERPT_PART] = "partOfRun",
                                        [EXCERPT_WHOLE_RUN] = "wholeRun"};
    JSON_OBJECT(json, NULL);
    json_string(json, "kind",
                device->has_steps && device->steps == 1 && excerpt->span.kind == EXCERPT_TYPICAL
                    ? "onlyStep"
                    : KINDS[excerpt->span.kind]);
    json_integer(json, "at", excerpt->span.start - device->origin);
    json_integer(json, "ns", excerpt->span.end - excerpt->span.start);
    json_integer(json, "resolution", excerpt->resolution);
    json_integer(json, "threadsLeftOut", (int64_t)excerpt->threads_left_out);
    write_gaps(json, shown, excerpt);
    json_open_array(json, "rows");
    VEC_EACH (row, &excerpt->rows)
        write_row(json, shown, excerpt, row);
    json_close(json);
}

static void write_work(json_writer json, const char *name, const struct action *action) {
    static const char *const NAMES[] = {[WORK_KERNEL] = TR_LATER("a kernel"),
                                        [WORK_MEMSET] = TR_LATER("a memset"),
                                        [WORK_DEVICE_COPY] = TR_LATER("a copy within the GPU"),
                                        [WORK_UPLOAD] = TR_LATER("a copy to the GPU"),
                                        [WORK_DOWNLOAD] = TR_LATER("a copy from the GPU"),
                                        [WORK_GRAPH] = TR_LATER("a CUDA graph")};
    bool is_named = action->detail == WORK_KERNEL && name[0];
    bool is_known = action->detail < COUNT_OF(NAMES) && NAMES[action->detail];
    json_string(json, "kind",
                is_transfer(action->detail)              ? "copy"
                : is_named && collective_operation(name) ? "collective"
                                                         : "kernel");
    json_string(json, "name",
                is_named ? kernel_name_label(name).text
                         : tr(NAMES[is_known ? action->detail : WORK_KERNEL]));
}

static const char *call_class(unsigned kind) {
    if (kind == CALL_LOST)
        return "between";
    if (kind == CALL_SYNC || kind == CALL_POLL || kind == CALL_CONNECT ||
        (kind >= CALL_SLEEP && kind != CALL_WAKE))
        return "wait";
    return call_is_cuda(kind) ? "cuda" : "io";
}

static void write_call(json_writer json, const struct catalog *catalog,
                       const struct action *action) {
    const char *target = catalog_text(catalog, catalog->targets.items[action->target].path);
    json_string(json, "kind", call_class(action->detail));
    json_string(json, "name",
                action->detail == CALL_LOST               ? tr("events were lost")
                : action->detail == CALL_INTERPRETER_LOCK ? tr("waiting for the interpreter lock")
                : action->name                            ? catalog_text(catalog, action->name)
                                                          : tr("a CUDA call"));
    if (target[0])
        json_string(json, "target", target[0] == '/' ? target : file_label(target, NULL).text);
}

static void write_action(json_writer json, const struct catalog *catalog,
                         const struct action *action) {
    JSON_OBJECT(json, NULL);
    if (action->kind == ACTION_WORK) {
        write_work(json, catalog_text(catalog, action->name), action);
    } else if (action->kind == ACTION_CALL) {
        write_call(json, catalog, action);
    } else if (action->kind == ACTION_BETWEEN) {
        json_string(json, "kind", "between");
        json_string(json, "name", tr("time between calls, not sampled"));
    } else {
        struct site inner = site_of_frame(catalog, action->innermost);
        json_string(json, "kind", catalog_is_imported(catalog) ? "code" : "sampled");
        json_string(json, "name", inner.file ? inner.function : site_label(inner).text);
        if (inner.file && action->innermost != action->site)
            json_string(json, "inner", site_label(inner).text);
    }
    if (action->site)
        json_string(json, "site", site_label(site_of_frame(catalog, action->site)).text);
}

void page_write_timeline(json_writer json, const struct view *view, size_t slices_max) {
    struct excerpt_choice choice = excerpts_choose(view->kept, view->analysis, view->device);
    struct shown_actions shown = {
        .builder = excerpt_builder_open(view->kept, view->analysis, view->device->number)};
    json_open_object(json, "timeline");
    json_bool(json, "sawAll", choice.saw_all);
    json_bool(json, "estimated", view->device->is_estimated);
    json_open_array(json, "clips");
    VEC_EACH (span, &choice.list) {
        struct excerpt excerpt =
            excerpt_make(&shown.builder, *span, slices_max / choice.list.count);
        write_excerpt(json, &shown, &excerpt, view->device);
        excerpt_free(&excerpt);
    }
    json_close(json);
    json_open_array(json, "doings");
    json_null(json, NULL);
    VEC_EACH (action, &shown.actions)
        write_action(json, &view->analysis->catalog, &shown.builder.actions.items[*action]);
    json_close(json);
    json_close(json);
    VEC_FREE(&shown.numbers);
    VEC_FREE(&shown.actions);
    excerpt_builder_free(&shown.builder);
    VEC_FREE(&choice.list);
}
