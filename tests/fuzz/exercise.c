#include "exercise.h"

#include "live/prometheus.h"
#include "live/watch.h"
#include "page/job_page.h"
#include "render/chrome/chrome.h"
#include "render/json/outputs.h"
#include "render/terminal/outputs.h"
#include "render/terminal/top.h"
#include "util/text.h"

#include <sqlite3.h>
#include <unistd.h>

static char *folder;
static char *first_path;
static char *part_path;

static void remove_scratch(void) {
    unlink(first_path);
    unlink(part_path);
    rmdir(folder);
}

static void make_scratch(void) {
    if (folder)
        return;
    folder = join_path(getenv("TMPDIR") ?: "/tmp", "gpuwhy-fuzz-XXXXXX");
    REQUIRE(mkdtemp(folder));
    first_path = join_path(folder, EVENTS_FILE);
    part_path = format_text("%s/" PART_FILE, folder, 1);
    atexit(remove_scratch);
}

static char *replace_file(char *path, const void *data, size_t size) {
    /* Truncating instead would make ext4 write each version to disk. */
    unlink(path);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && (!size || fwrite(data, 1, size, file) == size) && fclose(file) == 0);
    return path;
}

char *scratch_file(const void *data, size_t size) {
    make_scratch();
    return replace_file(first_path, data, size);
}

char *scratch_part(const void *data, size_t size) {
    make_scratch();
    return replace_file(part_path, data, size);
}

static void check_period(const struct period_summary *period) {
    int64_t explained = 0;
    for (size_t cause = 0; cause < CAUSE_COUNT; cause++) {
        REQUIRE(period->causes[cause] >= 0);
        explained += period->causes[cause];
    }
    REQUIRE(explained == period->idle_ns);
    REQUIRE(period->busy_ns >= 0 && period->busy_ns + period->idle_ns == period->window_ns);
}

static bool is_share(double value) {
    return value >= 0 && value <= 1 + 1e-9;
}

static void check_fill(const struct fill *fill) {
    REQUIRE(is_share(fill->coverage) && is_share(fill->occupancy) && is_share(fill->narrow_share));
    for (size_t i = 0; i < fill->top_count; i++)
        REQUIRE(is_share(fill->top[i].coverage) && is_share(fill->top[i].occupancy));
}

struct output {
    FILE *file;
    char *text;
    size_t size;
};

static FILE *start(struct output *output) {
    output->file = open_memstream(&output->text, &output->size);
    REQUIRE(output->file);
    return output->file;
}

/* SQLite's parser is strict, unlike our reader. */
static void end_json(struct output *output) {
    fclose(output->file);
    char *valid = valid_utf8(output->text);
    REQUIRE(strlen(valid) == output->size && strcmp(valid, output->text) == 0);
    free(valid);
    sqlite3 *database = NULL;
    sqlite3_stmt *check = NULL;
    sqlite3_open(":memory:", &database);
    REQUIRE(sqlite3_prepare_v2(database, "SELECT json_valid(?)", -1, &check, NULL) == SQLITE_OK);
    sqlite3_bind_text(check, 1, output->text, -1, SQLITE_STATIC);
    REQUIRE(sqlite3_step(check) == SQLITE_ROW && sqlite3_column_int(check, 0));
    sqlite3_finalize(check);
    sqlite3_close(database);
    free(output->text);
}

/* Nothing in an input may steer a terminal. */
static void end_text(struct output *output) {
    fclose(output->file);
    for (size_t i = 0; i < output->size; i++)
        REQUIRE((uint8_t)output->text[i] >= ' ' || output->text[i] == '\n');
    free(output->text);
}

static void write_to_file(void *file, const char *text, size_t length) {
    fwrite(text, 1, length, file);
}

static void export_trace(struct job *job, FILE *file) {
    json_writer json = json_create(write_to_file, file, false);
    struct chrome_trace trace;
    chrome_begin(&trace, json, &job->report, 0, END_OF_TIME);
    for (size_t i = 0; i < job->analyses.count; i++) {
        const struct analysis *concluded = job->analyses.items[i];
        int64_t began = job->inputs.sources.items[i].header.start_monotonic;
        int64_t origin = MIN(began, catalog_job_start(&concluded->catalog, began));
        struct analysis_observer observer = chrome_begin_recording(&trace, concluded, origin);
        REQUIRE(job_replay(job, i, &observer, NULL));
        chrome_end_recording(&trace);
    }
    chrome_end(&trace);
    free(json);
}

void exercise_job(struct job *job) {
    const struct report *report = &job->report;
    VEC_EACH (device, &report->devices) {
        check_period(&device->whole);
        check_period(&device->steady);
        check_fill(&device->fill);
    }
    struct output output;
    render_text(report, start(&output));
    end_text(&output);
    render_json(report, start(&output));
    end_json(&output);
    export_trace(job, start(&output));
    end_json(&output);
    char *page = page_of_job(job, SIZE_MAX);
    REQUIRE(page);
    free(page);

    char *const paths[] = {"before", "after"};
    struct comparison comparison = comparison_make(report, report);
    render_diff_text(&comparison, paths, start(&output));
    end_text(&output);
    render_diff_json(&comparison, paths, start(&output));
    end_json(&output);
    comparison_free(&comparison);
}

static void exercise_live_view(char *file) {
    struct watch watch;
    if (!watch_open(&watch, &file, 1))
        return;
    live_job job = watch_refresh(&watch);
    screenful lines = {0};
    top_draw(&lines, &job, 12, 70);
    top_draw_briefly(&lines, &job);
    struct output output;
    screenful_print(&lines, start(&output));
    render_prometheus(&job, 0, output.file);
    end_text(&output);
    screenful_free(&lines);
    live_job_free(&job);
    watch_free(&watch);
}

/* Without catching up, which would contact whatever socket the header names. */
void exercise_bytes(const void *data, size_t size) {
    char *file = scratch_file(data, size);
    struct job job;
    if (!job_open(&job, &file, 1, JOB_FOR_PAGE))
        return;
    exercise_job(&job);
    if (!job.report.imported)
        exercise_live_view(file);
    job_free(&job);
}
