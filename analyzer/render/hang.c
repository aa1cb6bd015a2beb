#include "render/hang.h"

#include "render/units.h"

#define PLACES_SHOWN 12U

const char *hang_call_name(const struct stuck_thread *thread) {
    if (thread->call[0])
        return thread->call;
    return thread->kind == CALL_SYNC    ? "a CUDA sync"
           : call_is_cuda(thread->kind) ? "a CUDA call"
                                        : "a call";
}

static char *describe_place(const struct stuck_thread *thread) {
    struct site site = thread->site.file ? thread->site : thread->innermost;
    bool is_in_library = thread->site.file && thread->innermost.line &&
                         strcmp(thread->innermost.file, site.file) != 0;
    char *line = !site.function  ? format_text("%s", "")
                 : is_in_library ? format_text(" %s, by way of %s", place_label(site).text,
                                               site_label(thread->innermost).text)
                                 : format_text(" %s", place_label(site).text);
    char *text =
        thread->is_last_seen
            ? format_text("in no recorded call%s%s", line[0] ? ", since one" : "", line)
        : !thread->kind ? format_text("running, or blocked where no hook sees it,%s", line)
        : thread->kind == CALL_INTERPRETER_LOCK
            ? format_text("waiting for the interpreter lock%s", line)
            : format_text("in %s%s%s%s", hang_call_name(thread), thread->target[0] ? " on " : "",
                          thread->target[0] ? file_label(thread->target, NULL).text : "", line);
    free(line);
    return text;
}

static char *describe_thread(const struct stuck_thread *thread, size_t others, const char *place) {
    char rank[32] = "";
    if (thread->rank >= 0)
        snprintf(rank, sizeof rank, " of rank %d", thread->rank);
    char more[48] = "";
    if (others)
        snprintf(more, sizeof more, " and %zu more", others);
    return format_text("Thread %u (%s%s)%s%s: %s.", thread->tid,
                       thread->name[0] ? thread->name : "unnamed",
                       thread->tid == thread->pid ? ", main" : "", rank, more, place);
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
        VEC_PUSH(list, format_text("The JSON report lists %zu more.", left_out));
    sentences_free(&places);
}

sentences hang_evidence(const struct hang *hang) {
    sentences list = {0};
    char usual[sizeof(struct label) + 32] = "";
    if (hang->step_ns)
        snprintf(usual, sizeof usual, ", where a step takes %s",
                 duration_label((double)hang->step_ns).text);
    VEC_PUSH(&list,
             format_text("%s for %s %s%s.",
                         hang->gpu_has_work ? "The GPU has had unfinished work, and no new launch,"
                                            : "The GPU has had no work",
                         hang->is_going_on ? "the latest" : "the job's last",
                         duration_label((double)hang->ns).text, usual));
    describe_threads(hang, &list);
    return list;
}

const char *hang_fix(const struct hang *hang) {
    if (hang->gpu_has_work)
        return "look for a collective that some rank never joined, or a kernel that never ends; "
               "give collectives a time-out. Risk: a time-out also ends waits that are only slow.";
    if (hang->threads.items->kind)
        return "find what should have ended the first thread's wait, among the other threads or "
               "outside the job, and give the wait a time-out. Risk: a time-out also ends waits "
               "that are only slow.";
    return "unless the first thread is meant to spend that long there, look for a loop that never "
           "ends or a lock that is never released. Risk: none.";
}
