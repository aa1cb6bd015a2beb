#include "render/json.h"

#include "render/advice.h"
#include "render/json_writer.h"
#include "render/notes.h"

#define SCHEMA 1

static const char *const VERDICTS[] = {[VERDICT_INCONCLUSIVE] = "inconclusive",
                                       [VERDICT_STARVED] = "gpu_starved",
                                       [VERDICT_BUSY] = "gpu_busy",
                                       [VERDICT_UNUSED] = "gpu_unused"};
static const char *const BASES[] = {[BASIS_REPEAT] = "repeat",
                                    [BASIS_LOOP] = "loop",
                                    [BASIS_OPTIMIZER] = "optimizer",
                                    [BASIS_ANNOTATION] = "annotation"};
/* Waiting for workers has several possible reasons, and the recording does not say which. */
static const char *const DETAILS[LOADING_COUNT] = {[LOADING_IN_TRAINING_THREAD] =
                                                       "in_training_thread",
                                                   [LOADING_WORKER_RESTART] = "worker_restart"};

static void write_to_file(void *file, const char *text, size_t length) {
    fwrite(text, 1, length, file);
}

static void write_rank(json_writer json, int32_t rank) {
    if (rank < 0)
        json_null(json, "rank");
    else
        json_integer(json, "rank", rank);
}

static void write_site(json_writer json, struct site site) {
    if (!site.file) {
        json_null(json, "site");
        return;
    }
    json_open_object(json, "site");
    json_string(json, "file", site.file);
    if (site.line)
        json_integer(json, "line", site.line);
    else
        json_null(json, "line");
    json_string(json, "function", site.function);
    json_close_object(json);
}

static void write_label(json_writer json, struct site label) {
    static const char *const KINDS[] = {[FRAME_IS_RANGE] = "range",
                                        [FRAME_IS_OPERATOR] = "operator",
                                        [FRAME_IS_BUILT_IN] = "function",
                                        [FRAME_IS_CALL] = "call",
                                        [FRAME_IS_OVERHEAD] = "overhead"};
    if (!label.function) {
        json_null(json, "within");
        return;
    }
    json_open_object(json, "within");
    json_string(json, "kind", KINDS[label.kind]);
    json_string(json, "name", label.function);
    json_close_object(json);
}

static void write_period(json_writer json, const struct period_summary *period) {
    json_integer(json, "window_ns", period->window_ns);
    json_integer(json, "busy_ns", period->busy_ns);
    json_integer(json, "idle_ns", period->idle_ns);
    json_integer(json, "kernels", (int64_t)period->kernels.count);
    json_integer(json, "h2d_bytes", (int64_t)period->uploads.all.bytes);
    json_integer(json, "d2h_bytes", (int64_t)period->downloads.all.bytes);
    json_open_object(json, "causes");
    for (enum cause cause = 1; cause <= CAUSE_COUNT; cause++)
        if (period->causes[cause % CAUSE_COUNT])
            json_integer(json, cause_name(cause % CAUSE_COUNT),
                         period->causes[cause % CAUSE_COUNT]);
    json_close_object(json);
}

static void write_device(json_writer json, const struct device_report *device) {
    json_open_object(json, NULL);
    write_rank(json, device->rank);
    json_integer(json, "index", device->index);
    json_string(json, "name", device->name[0] ? device->name : NULL);
    json_string(json, "uuid", device->uuid[0] ? device->uuid : NULL);
    json_string(json, "trace", device->trace);
    write_period(json, &device->whole);
    if (device->has_steps) {
        json_open_object(json, "steady");
        json_integer(json, "steps", (int64_t)device->steps);
        json_integer(json, "step_ns", device->steady.window_ns / (int64_t)device->steps);
        json_integer(json, "median_step_ns", device->median_step_ns);
        json_integer(json, "steps_seen", (int64_t)device->steps_seen);
        json_string(json, "basis", BASES[device->basis]);
        json_integer(json, "startup_ns", device->startup_ns);
        json_integer(json, "teardown_ns", device->teardown.window_ns);
        write_period(json, &device->steady);
        json_close_object(json);
    } else {
        json_null(json, "steady");
    }
    json_close_object(json);
}

static void write_finding(json_writer json, const struct report *report,
                          const struct finding *finding) {
    const struct device_report *device = &report->devices.items[finding->device];
    const struct evidence *evidence = &device->evidence[finding->cause];
    json_open_object(json, NULL);
    json_string(json, "cause", cause_name(finding->cause));
    json_string(json, "detail", DETAILS[evidence->loading]);
    write_rank(json, device->rank);
    json_integer(json, "device", (int64_t)finding->device);
    write_site(json, evidence->sites[0].site);
    write_label(json, evidence->labels[0].site);
    json_bool(json, "inferred", evidence->inferred_ns > evidence->ns / 2);
    json_integer(json, "idle_ns", finding->idle_ns);
    json_null(json, "predicted_speedup");
    json_open_array(json, "evidence");
    sentences list = advice_evidence(device, finding->cause);
    VEC_EACH (sentence, &list)
        json_string(json, NULL, *sentence);
    sentences_free(&list);
    json_close_array(json);
    json_string(json, "fix", advice_fix(device, finding->cause));
    json_close_object(json);
}

static void write_capture(json_writer json, const struct report *report) {
    json_open_object(json, "capture");
    json_string(json, "device_times", report->traced ? "measured" : "none");
    json_bool(json, "simulated", report->simulated);
    json_bool(json, "complete", !report->incomplete);
    json_integer(json, "events", (int64_t)report->events);
    json_integer(json, "lost_events", (int64_t)report->lost_events);
    json_open_array(json, "notes");
    VEC_EACH (note, &report->notes) {
        char *text = note_text(note);
        json_string(json, NULL, text);
        free(text);
    }
    json_close_array(json);
    json_close_object(json);
}

void render_json(const struct report *report, FILE *out) {
    json_writer json = json_create(write_to_file, out, true);
    json_open_object(json, NULL);
    json_integer(json, "schema", SCHEMA);
    json_string(json, "verdict", VERDICTS[report->verdict]);
    write_capture(json, report);
    json_open_array(json, "devices");
    VEC_EACH (device, &report->devices)
        write_device(json, device);
    json_close_array(json);
    json_open_array(json, "findings");
    VEC_EACH (finding, &report->findings)
        write_finding(json, report, finding);
    json_close_array(json);
    json_close_object(json);
    json_free(json);
}
