#include "read/inputs.h"

#include "util/log.h"
#include "util/map.h"
#include "util/paths.h"
#include "util/text.h"

#include <ctype.h>
#include <sys/stat.h>

#define RANK_DIGITS_MAX 6

static const char *const TRACE_ENDINGS[] = {".json", ".json.gz", ".sqlite", ".sqlite.gz", NULL};

/* A recording is known by its header, even when it has been copied. */
static bool is_same_source(const struct source *a, const struct source *b) {
    if (a->trace_format != b->trace_format)
        return false;
    return a->trace_format ? is_same_file(a->path, b->path)
                           : memcmp(&a->header, &b->header, sizeof a->header) == 0;
}

void inputs_add(struct inputs *inputs, struct source *source) {
    VEC_EACH (known, &inputs->sources)
        if (is_same_source(known, source))
            return;
    VEC_PUSH(&inputs->sources, *source);
    source->path = NULL;
}

void inputs_pass_over(struct inputs *inputs, const struct source *source, enum passing reason,
                      char *title) {
    VEC_PUSH(&inputs->passed_over,
             (struct passed_over){source_name(source), source_recorded(source), reason, title});
}

void inputs_leave_out(struct inputs *inputs, const char *path, struct outcome outcome) {
    /* An empty or cut file with a trace's name is a rank that failed to write. */
    bool is_broken =
        outcome.ending.kind != ENDING_WHOLE && matches_any(path, ends_with, TRACE_ENDINGS);
    if (!outcome.is_foreign || is_broken) {
        log_message("%s: %s", path, outcome.problem);
        VEC_PUSH(&inputs->unreadable, format_text("%s", path));
    }
    free(outcome.problem);
}

/* The number in the last "rank3", "rank-3" or "rank_3" of a path, or -1. */
static int32_t rank_in_name(const char *path) {
    int32_t rank = -1;
    for (const char *at = path; (at = strcasestr(at, "rank"));) {
        at += strlen("rank");
        at += *at == '-' || *at == '_';
        if (isdigit((unsigned char)*at) && strspn(at, "0123456789") <= RANK_DIGITS_MAX)
            rank = (int32_t)strtol(at, NULL, 10);
    }
    return rank;
}

/* A number that all the paths share, as in "lora_rank8/", is something else. */
static bool names_tell_ranks_apart(const struct inputs *inputs) {
    VEC_EACH (source, &inputs->sources)
        if (rank_in_name(source->path) != rank_in_name(inputs->sources.items->path))
            return true;
    return false;
}

void inputs_take_ranks_from_names(struct inputs *inputs) {
    bool use_names = names_tell_ranks_apart(inputs);
    VEC_EACH (source, &inputs->sources)
        if (source->trace_format && source->rank < 0 && use_names)
            source->rank = rank_in_name(source->path);
}

enum rank_source inputs_settle_ranks(struct inputs *inputs) {
    enum rank_source weakest = RANKS_GIVEN;
    struct map taken = {0};
    VEC_EACH (source, &inputs->sources) {
        if (!source->trace_format || inputs->sources.count == 1)
            continue;
        if (source->rank >= 0 && map_get(&taken, (uint64_t)source->rank))
            weakest = RANKS_REPEATED;
        map_put(&taken, (uint64_t)source->rank, 1);
    }
    int32_t next = 0;
    VEC_EACH (source, &inputs->sources) {
        if (!source->trace_format || inputs->sources.count == 1 || source->rank >= 0)
            continue;
        while (map_get(&taken, (uint64_t)next))
            next++;
        source->rank = next++;
        weakest = MAX(weakest, RANKS_FROM_ORDER);
    }
    map_free(&taken);
    return weakest;
}

void inputs_free(struct inputs *inputs) {
    VEC_EACH (source, &inputs->sources)
        source_free(source);
    VEC_FREE(&inputs->sources);
    VEC_EACH (source, &inputs->neighbours)
        source_free(source);
    VEC_FREE(&inputs->neighbours);
    VEC_EACH (other, &inputs->passed_over) {
        free(other->name);
        free(other->title);
    }
    VEC_FREE(&inputs->passed_over);
    texts_free(&inputs->unreadable);
}
