#include "live/watch.h"

#include "explain/streaming/analysis.h"
#include "read/discover.h"
#include "read/recording/follower.h"
#include "util/log.h"
#include "util/text.h"

#include <limits.h>
#include <unistd.h>

/* A collector writes twice a second, whatever its job does. */
#define QUIET_AFTER (5 * SECOND)
#define SEARCH_PERIOD (5 * SECOND)
/* A job's other hosts start within this. */
#define SEARCH_LENGTH (600 * SECOND)
#define RESTARTS_MAX 3
#define CLOCK_ERROR_MAX (10 * SECOND)

struct watched {
    struct source source;
    char *recording;
    struct follower follower;
    struct analysis *analysis;
    enum host_state state;
    bool has_watermark;
};

/* The books begin with the recent events, rather than where the history ends. Records that are
 * passed over may be of any time up to the first watermark that is read. */
static void take_event(void *context, const struct event *event) {
    struct watched *host = context;
    struct analysis *analysis = host->analysis;
    if (!analysis->has_begun)
        analysis->catalog.history.digests.count = 0;
    if (event->type == EVENT_WATERMARK && !host->has_watermark) {
        host->has_watermark = true;
        if (host->follower.has_skipped || analysis->catalog.history.detail_start)
            analysis_watch_from(analysis, MAX(analysis_latest(analysis), event->watermark));
    }
    analysis_add(analysis, event);
}

static bool start_following(struct watched *host) {
    host->analysis = analysis_create(NULL);
    host->analysis->is_live = true;
    host->has_watermark = false;
    return follower_start(&host->follower, &host->source, &host->analysis->catalog);
}

static void stop_following(struct watched *host) {
    follower_free(&host->follower);
    analysis_free(host->analysis);
}

/* Looks the socket up, since connections to a stopped collector would fill the job's own queue. */
static bool collector_is_gone(const struct file_header *header) {
    char name[sizeof header->host] = "";
    gethostname(name, sizeof name - 1);
    FILE *sockets = strcmp(name, header->host) == 0 ? fopen("/proc/net/unix", "re") : NULL;
    if (!sockets)
        return false;
    AUTO_FREE char *ending = format_text(" @%s\n", header->job);
    bool is_listed = false;
    for (char line[512]; !is_listed && fgets(line, sizeof line, sockets);)
        is_listed = ends_with(line, ending);
    fclose(sockets);
    return !is_listed;
}

static enum following read_on(struct watched *host) {
    for (int restarts = 0;; restarts++) {
        enum following state =
            follower_read(&host->follower, &host->analysis->catalog, take_event, host);
        if (state != FOLLOWING_LOST)
            return state;
        if (restarts == RESTARTS_MAX)
            return FOLLOWING_DAMAGED;
        stop_following(host);
        if (!start_following(host))
            return FOLLOWING_DAMAGED;
    }
}

static bool is_over(const struct watched *host) {
    return host->state >= HOST_ENDED;
}

static void update(struct watched *host) {
    enum following state = read_on(host);
    bool is_quiet = now_ns() - host->follower.grew_at >= QUIET_AFTER;
    if (state == FOLLOWING_ENDED)
        host->state = HOST_ENDED;
    else if (state == FOLLOWING_DAMAGED || (state == FOLLOWING_DOUBTS && is_quiet))
        host->state = HOST_DAMAGED;
    else if (is_quiet)
        host->state = collector_is_gone(&host->source.header) ? HOST_DIED : HOST_QUIET;
    else
        host->state = HOST_RECORDING;
    if (is_over(host))
        analysis_finish(host->analysis, host->state == HOST_ENDED);
}

static bool has_source(const struct watch *watch, const struct source *source) {
    VEC_EACH (host, &watch->hosts)
        if (memcmp(&(*host)->source.header, &source->header, sizeof source->header) == 0)
            return true;
    return false;
}

static bool has_events(const struct source *source) {
    return !source->trace_format && strcmp(base_name(source->path), SUMMARY_FILE) != 0;
}

static char *name_folder(const char *events_path) {
    char whole[PATH_MAX];
    if (!realpath(events_path, whole))
        return format_text("%s", "");
    *strrchr(whole, '/') = '\0';
    return format_text("%s", base_name(whole));
}

static void add_hosts(struct watch *watch, const struct inputs *inputs) {
    VEC_EACH (source, &inputs->sources) {
        if (!has_events(source) || has_source(watch, source))
            continue;
        struct watched *host = allocate(sizeof *host);
        host->source =
            (struct source){.path = format_text("%s", source->path), .header = source->header};
        host->recording = name_folder(source->path);
        if (!start_following(host)) {
            host->state = HOST_DAMAGED;
            analysis_finish(host->analysis, false);
        }
        VEC_PUSH(&watch->hosts, host);
    }
}

static void search_for_hosts(struct watch *watch) {
    int64_t age = clock_ns(CLOCK_REALTIME) - watch->hosts.items[0]->source.header.start_realtime;
    struct inputs inputs;
    if (now_ns() < watch->next_search)
        return;
    watch->next_search = age < SEARCH_LENGTH ? now_ns() + SEARCH_PERIOD : END_OF_TIME;
    if (!inputs_discover(&inputs, watch->paths, watch->path_count, JOB_NEWEST)) {
        watch->next_search = END_OF_TIME;
        return;
    }
    bool is_same_job = false;
    VEC_EACH (source, &inputs.sources)
        is_same_job |= has_source(watch, source);
    if (is_same_job)
        add_hosts(watch, &inputs);
    inputs_free(&inputs);
}

bool watch_open(struct watch *watch, char *const *paths, size_t count) {
    *watch = (struct watch){paths, count, {0}, now_ns() + SEARCH_PERIOD};
    struct inputs inputs;
    if (!inputs_discover(&inputs, paths, count, JOB_NEWEST))
        return false;
    const struct source *unfit = NULL;
    VEC_EACH (source, &inputs.sources)
        unfit = has_events(source) ? unfit : source;
    if (unfit && !unfit->trace_format)
        log_message("%s: a summary has no events to show; 'gpuwhy report' reads it", unfit->path);
    else if (unfit)
        log_message("%s: not a gpuwhy recording; 'gpuwhy report' reads other profilers' traces",
                    unfit->path);
    else
        add_hosts(watch, &inputs);
    inputs_free(&inputs);
    return watch->hosts.count > 0;
}

/* By its host's clock. A copied file's own time says nothing about the job. */
static int64_t end_time(const struct watched *host) {
    const struct file_header *header = &host->source.header;
    return header->start_realtime +
           MAX(analysis_latest(host->analysis) - header->start_monotonic, 0);
}

/* As an earlier try under the same id has. Another host's clock may be off. */
static bool ended_before_job(const struct watch *watch, const struct watched *host) {
    int64_t ended = end_time(host);
    VEC_EACH (other, &watch->hosts) {
        const struct file_header *header = &(*other)->source.header;
        if (is_over(host) &&
            ended + (strcmp(header->host, host->source.header.host) ? CLOCK_ERROR_MAX : 0) <
                header->start_realtime)
            return true;
    }
    return false;
}

live_job watch_refresh(struct watch *watch) {
    search_for_hosts(watch);
    live_job job = {0};
    VEC_EACH (entry, &watch->hosts) {
        struct watched *host = *entry;
        if (!is_over(host))
            update(host);
        if (ended_before_job(watch, host))
            continue;
        VEC_PUSH(&job, (struct live_host){.state = host->state,
                                          .name = host->source.header.host,
                                          .recording = host->recording,
                                          .quiet_ns = now_ns() - host->follower.grew_at});
        live_summarize(VEC_LAST(&job), host->analysis);
        if (is_over(host))
            VEC_LAST(&job)->quiet_ns = MAX(clock_ns(CLOCK_REALTIME) - end_time(host), 0);
    }
    return job;
}

bool watch_is_over(const struct watch *watch) {
    VEC_EACH (host, &watch->hosts)
        if (!is_over(*host))
            return false;
    return true;
}

int64_t watch_began(const struct watch *watch) {
    int64_t began = 0;
    VEC_EACH (host, &watch->hosts)
        began = MAX(began, (*host)->source.header.start_realtime);
    return began;
}

void watch_free(struct watch *watch) {
    VEC_EACH (host, &watch->hosts) {
        stop_following(*host);
        source_free(&(*host)->source);
        free((*host)->recording);
        free(*host);
    }
    VEC_FREE(&watch->hosts);
}
