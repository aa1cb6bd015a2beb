/* A device's clips. Slices are flat runs of numbers, with times from the start of their clip. */
#include "explain/timeline/excerpt_rows.h"
#include "explain/measure/period_totals.h"
#include "model/collective.h"
#include "page/sections.h"
#include "text/kernel_name.h"
#include "text/language.h"
#include "text/style.h"
#include "text/units.h"
#include "util/text.h"

/* The doings that some clip shows, numbered from 1 in order of appearance. */
struct cast {
    struct studio studio;
    VEC(uint32_t) numbers; /* by doing */
    VEC(uint32_t) doings;
};

static uint32_t number_of(struct cast *cast, uint32_t doing) {
    VEC_EXTEND(&cast->numbers, (size_t)doing + 1);
    if (doing && !cast->numbers.items[doing])
        cast->numbers.items[doing] = 1 + (uint32_t)VEC_PUSH(&cast->doings, doing);
    return cast->numbers.items[doing];
}

static void write_span(json_writer json, const struct clip *clip, const struct segment *slice) {
    json_integer(json, NULL, slice->start - clip->shot.start);
    json_integer(json, NULL, slice->end - slice->start);
    json_integer(json, NULL, slice->count);
    json_integer(json, NULL, slice->ns);
}

static void write_chain(json_writer json, struct cast *cast, const struct clip *clip,
                        const struct clip_gap *gap) {
    json_open_array(json, NULL);
    for (uint32_t i = 0; i < gap->link_count; i++) {
        const struct chain_link *link = &clip->links.items[gap->first_link + i];
        json_open_array(json, NULL);
        json_integer(json, NULL, link->row);
        json_integer(json, NULL, link->ns);
        for (size_t j = 0; j < LINK_DOINGS && link->doings[j].doing; j++) {
            json_integer(json, NULL, number_of(cast, link->doings[j].doing));
            json_integer(json, NULL, link->doings[j].ns);
        }
        json_close_array(json);
    }
    json_close_array(json);
}

static void write_gaps(json_writer json, struct cast *cast, const struct clip *clip) {
    json_open_array(json, "gaps");
    VEC_EACH (slice, &clip->idle) {
        const struct clip_gap *gap = &clip->gaps.items[slice->doing];
        write_span(json, clip, slice);
        json_integer(json, NULL, gap->label.cause);
        page_write_causes(json, NULL, gap->label.causes);
        json_string(json, NULL, site_label(gap->label.site).text);
        json_integer(json, NULL, number_of(cast, gap->work));
        json_integer(json, NULL, gap->is_copy);
        json_integer(json, NULL, gap->queued_ns);
        write_chain(json, cast, clip, gap);
    }
    json_close_array(json);
}

static char *name_row(const struct catalog *catalog, const struct clip_row *row) {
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
    if (style_chosen()->redacts && !starts_with(name, "pt_"))
        name = "";
    const char *inner =
        starts_with(name, "thread ") && ends_with(name, ")") ? strchr(name, '(') : NULL;
    return inner ? format_text("%.*s", (int)strlen(inner) - 2, inner + 1) : format_text("%s", name);
}

static void write_row(json_writer json, struct cast *cast, const struct clip *clip,
                      const struct clip_row *row) {
    const struct catalog *catalog = &cast->studio.concluded->catalog;
    json_open_object(json, NULL);
    page_write_text(json, "name", name_row(catalog, row));
    if (row->role == ROW_OF_STREAM)
        json_bool(json, "onGpu", true);
    else
        page_write_text(json, "thread", name_thread(catalog, row->id));
    json_open_array(json, "slices");
    VEC_EACH (slice, &row->slices) {
        write_span(json, clip, slice);
        json_integer(json, NULL, number_of(cast, slice->doing));
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_clip(json_writer json, struct cast *cast, const struct clip *clip,
                       const struct device_report *device) {
    static const char *const KINDS[] = {[SHOT_TYPICAL] = "typicalStep",
                                        [SHOT_SLOW] = "slowStep",
                                        [SHOT_PART] = "partOfRun",
                                        [SHOT_WHOLE_RUN] = "wholeRun"};
    json_open_object(json, NULL);
    json_string(json, "kind",
                device->has_steps && device->steps == 1 && clip->shot.kind == SHOT_TYPICAL
                    ? "onlyStep"
                    : KINDS[clip->shot.kind]);
    json_integer(json, "at", clip->shot.start - device->origin);
    json_integer(json, "ns", clip->shot.end - clip->shot.start);
    json_integer(json, "resolution", clip->resolution);
    json_integer(json, "threadsLeftOut", (int64_t)clip->threads_left_out);
    write_gaps(json, cast, clip);
    json_open_array(json, "rows");
    VEC_EACH (row, &clip->rows)
        write_row(json, cast, clip, row);
    json_close_array(json);
    json_close_object(json);
}

static void write_work(json_writer json, const char *name, const struct doing *doing) {
    static const char *const NAMES[] = {[WORK_KERNEL] = TR_LATER("a kernel"),
                                        [WORK_MEMSET] = TR_LATER("a memset"),
                                        [WORK_DEVICE_COPY] = TR_LATER("a copy within the GPU"),
                                        [WORK_UPLOAD] = TR_LATER("a copy to the GPU"),
                                        [WORK_DOWNLOAD] = TR_LATER("a copy from the GPU"),
                                        [WORK_GRAPH] = TR_LATER("a CUDA graph")};
    bool is_named = doing->detail == WORK_KERNEL && name[0];
    bool is_known = doing->detail < COUNT_OF(NAMES) && NAMES[doing->detail];
    json_string(json, "kind",
                is_transfer(doing->detail)               ? "copy"
                : is_named && collective_operation(name) ? "collective"
                                                         : "kernel");
    json_string(json, "name",
                is_named ? kernel_name_label(name).text
                         : tr(NAMES[is_known ? doing->detail : WORK_KERNEL]));
}

static const char *call_class(unsigned kind) {
    if (kind == CALL_LOST)
        return "between";
    if (kind == CALL_SYNC || kind == CALL_POLL || kind == CALL_CONNECT ||
        (kind >= CALL_SLEEP && kind != CALL_WAKE))
        return "wait";
    return call_is_cuda(kind) ? "cuda" : "io";
}

static void write_call(json_writer json, const struct catalog *catalog, const struct doing *doing) {
    const char *target = catalog_text(catalog, catalog->targets.items[doing->target].path);
    json_string(json, "kind", call_class(doing->detail));
    json_string(json, "name",
                doing->detail == CALL_LOST               ? tr("events were lost")
                : doing->detail == CALL_INTERPRETER_LOCK ? tr("waiting for the interpreter lock")
                : doing->name                            ? catalog_text(catalog, doing->name)
                                                         : tr("a CUDA call"));
    if (target[0])
        json_string(json, "target", target[0] == '/' ? target : file_label(target, NULL).text);
}

static void write_doing(json_writer json, const struct catalog *catalog,
                        const struct doing *doing) {
    json_open_object(json, NULL);
    if (doing->kind == DOING_WORK) {
        write_work(json, catalog_text(catalog, doing->name), doing);
    } else if (doing->kind == DOING_CALL) {
        write_call(json, catalog, doing);
    } else if (doing->kind == DOING_BETWEEN) {
        json_string(json, "kind", "between");
        json_string(json, "name", tr("time between calls, not sampled"));
    } else {
        struct site inner = summary_site(catalog, doing->innermost);
        json_string(json, "kind", catalog_is_imported(catalog) ? "code" : "sampled");
        json_string(json, "name", inner.file ? inner.function : site_label(inner).text);
        if (inner.file && doing->innermost != doing->site)
            json_string(json, "inner", site_label(inner).text);
    }
    if (doing->site)
        json_string(json, "site", site_label(summary_site(catalog, doing->site)).text);
    json_close_object(json);
}

void page_write_timeline(json_writer json, const struct view *view, size_t slices_max) {
    struct shots shots = shots_choose(view->reel, view->analysis, view->device);
    struct cast cast = {.studio = studio_open(view->reel, view->analysis, view->device->number)};
    json_open_object(json, "timeline");
    json_bool(json, "sawAll", shots.saw_all);
    json_bool(json, "estimated", view->device->is_estimated);
    json_open_array(json, "clips");
    VEC_EACH (shot, &shots.list) {
        struct clip clip = clip_make(&cast.studio, *shot, slices_max / shots.list.count);
        write_clip(json, &cast, &clip, view->device);
        clip_free(&clip);
    }
    json_close_array(json);
    json_open_array(json, "doings");
    json_null(json, NULL);
    VEC_EACH (doing, &cast.doings)
        write_doing(json, &view->analysis->catalog, &cast.studio.doings.items[*doing]);
    json_close_array(json);
    json_close_object(json);
    VEC_FREE(&cast.numbers);
    VEC_FREE(&cast.doings);
    studio_free(&cast.studio);
    VEC_FREE(&shots.list);
}
