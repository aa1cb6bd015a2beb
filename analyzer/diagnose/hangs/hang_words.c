#include "diagnose/hangs/hang_words.h"

#include "model/events.h"

#define PLACES_SHOWN 12U

static char *describe_line(const struct stuck_thread *thread) {
    struct site site = thread->site.file ? thread->site : thread->innermost;
    if (!site.function)
        return NULL;
    if (thread->site.file && thread->innermost.line &&
        strcmp(thread->innermost.file, site.file) != 0)
        return format_text(tr("%s, by way of %s"), place_label(site).text,
                           site_label(thread->innermost).text);
    return format_text("%s", place_label(site).text);
}

static char *describe_call(const struct stuck_thread *thread, const char *line) {
    const char *call = thread->call[0] ? thread->call : tr(stuck_call_name(thread));
    if (thread->kind == CALL_INTERPRETER_LOCK)
        return line ? format_text(tr("waiting for the interpreter lock %s"), line)
                    : format_text("%s", tr("waiting for the interpreter lock"));
    if (!thread->target[0])
        return line ? format_text(tr("in %s %s"), call, line) : format_text(tr("in %s"), call);
    struct label target = file_label(thread->target, NULL);
    return line ? format_text(tr("in %s on %s %s"), call, target.text, line)
                : format_text(tr("in %s on %s"), call, target.text);
}

static char *describe_place(const struct stuck_thread *thread) {
    AUTO_FREE char *line = describe_line(thread);
    char *text = NULL;
    if (thread->is_last_seen)
        text = line ? format_text(tr("in no recorded call, since one %s"), line)
                    : format_text("%s", tr("in no recorded call"));
    else if (!thread->kind)
        text = line ? format_text(tr("running, or blocked where no hook sees it, %s"), line)
                    : format_text("%s", tr("running, or blocked where no hook sees it"));
    else
        text = describe_call(thread, line);
    return text;
}

static char *describe_thread(const struct stuck_thread *thread, size_t others, const char *place) {
    struct label who =
        format_label(thread->tid == thread->pid ? tr("Thread %u (%s, main)") : tr("Thread %u (%s)"),
                     thread->tid, thread->name[0] ? thread->name : tr("unnamed"));
    if (thread->rank >= 0)
        who = format_label(tr("%s of rank %d"), who.text, thread->rank);
    if (others)
        return format_text(tr("%s and %zu more: %s."), who.text, others, place);
    return format_text(tr("%s: %s."), who.text, place);
}

/* A pool's threads all wait in one place, and share a sentence. */
static void describe_threads(const struct hang *hang, sentences *list) {
    const struct stuck_thread *threads = hang->threads.items;
    sentences places = {0};
    VEC_EACH (thread, &hang->threads)
        VEC_PUSH(&places, describe_place(thread));
    size_t left_out = places.count;
    for (size_t i = 0, shown = 0; i < places.count && shown < PLACES_SHOWN; i++) {
        size_t others = 0;
        for (size_t later = i + 1; places.items[i][0] && later < places.count; later++) {
            if (threads[later].rank == threads[i].rank &&
                !strcmp(places.items[later], places.items[i])) {
                places.items[later][0] = '\0';
                others++;
            }
        }
        if (!places.items[i][0])
            continue;
        VEC_PUSH(list, describe_thread(&threads[i], others, places.items[i]));
        left_out -= 1 + others;
        shown++;
    }
    if (left_out)
        ADD_SENTENCE(list, tr("The JSON report lists %zu more."), left_out);
    texts_free(&places);
}

void describe_hang(const struct evidence *evidence, struct finding *finding) {
    const struct hang *hang = evidence->hang;
    struct label span =
        format_label(hang->is_going_on ? tr("the latest %s") : tr("the job's last %s"),
                     duration_label((double)hang->ns).text);
    struct label usual = hang->step_ns ? format_label(tr(", where a step takes %s"),
                                                      duration_label((double)hang->step_ns).text)
                                       : (struct label){""};
    SET_HEADLINE(finding,
                 hang->gpu_has_work
                     ? tr("The GPU has had unfinished work, and no new launch, for %s%s.")
                     : tr("The GPU has had no work for %s%s."),
                 span.text, usual.text);
    describe_threads(hang, &finding->evidence);
    const struct stuck_thread *driver = hang->threads.items;
    finding->site = driver->site;
    finding->is_inferred = driver->is_last_seen;
    finding->rank = driver->rank;
    VEC_EACH (thread, &hang->threads)
        if (thread->rank >= 0 && thread->rank != driver->rank)
            finding->rank = -1;
}
