#include "render/json.h"

#include "render/advice.h"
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

static void write_speedup(json_writer json, const char *key, double speedup) {
    if (speedup > 0)
        json_real(json, key, speedup);
    else
        json_null(json, key);
}

static void write_new_text(json_writer json, const char *key, char *text) {
    json_string(json, key, text);
    free(text);
}

static void write_sentences(json_writer json, const char *key, sentences list) {
    json_open_array(json, key);
    VEC_EACH (sentence, &list)
        json_string(json, NULL, *sentence);
    sentences_free(&list);
    json_close_array(json);
}

void json_site(json_writer json, const char *key, struct site site) {
    if (!site.file) {
        json_null(json, key);
        return;
    }
    json_open_object(json, key);
    json_string(json, "file", site.file);
    json_integer_if(json, "line", site.line, site.line);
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

static void write_drift(json_writer json, const struct device_report *device) {
    json_open_object(json, "drift");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct drift drift = device->evidence[cause].drift;
        if (!drift.last_ns)
            continue;
        json_open_object(json, cause_name(cause));
        json_integer(json, "first_ns", drift.first_ns);
        json_integer(json, "last_ns", drift.last_ns);
        json_close_object(json);
    }
    json_close_object(json);
}

static void write_replay(json_writer json, const struct replay_summary *replay) {
    json_open_object(json, "replay");
    json_bool(json, "sound", replay->is_sound);
    json_integer(json, "measured_ns", replay->measured_ns);
    json_integer(json, "unchanged_ns", replay->unchanged_ns);
    json_integer_if(json, "device_halved_ns", replay->is_sound, replay->device_halved_ns);
    json_close_object(json);
}

static void write_other_fix(json_writer json, const struct device_report *device,
                            enum cause cause) {
    char *text = advice_other_fix(device, cause);
    if (!text) {
        json_null(json, "other_fix");
        return;
    }
    json_open_object(json, "other_fix");
    json_site(json, "site", device->evidence[cause].exposing_sync);
    write_speedup(json, "predicted_speedup", device->evidence[cause].speedup_without_sync);
    write_new_text(json, "fix", text);
    json_close_object(json);
}

static void write_device(json_writer json, const struct device_report *device) {
    json_open_object(json, NULL);
    json_integer_if(json, "rank", device->rank >= 0, device->rank);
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
        write_drift(json, device);
        json_close_object(json);
    } else {
        json_null(json, "steady");
    }
    json_integer_if(json, "workers", device->workers, device->workers);
    write_speedup(json, "all_fixes_speedup", device->all_fixes_speedup);
    write_replay(json, &device->replay);
    write_sentences(json, "not_the_problem", advice_innocent(device));
    json_close_object(json);
}

static void write_finding(json_writer json, const struct report *report,
                          const struct finding *finding) {
    const struct device_report *device = &report->devices.items[finding->device];
    const struct evidence *evidence = &device->evidence[finding->cause];
    json_open_object(json, NULL);
    json_string(json, "cause", cause_name(finding->cause));
    json_string(json, "detail", detail_name(evidence->detail));
    json_integer_if(json, "rank", device->rank >= 0, device->rank);
    json_integer(json, "device", (int64_t)finding->device);
    json_site(json, "site", evidence->sites[0].site);
    write_label(json, evidence->labels[0].site);
    json_bool(json, "inferred", evidence->inferred_ns > evidence->ns / 2);
    json_integer(json, "idle_ns", finding->idle_ns);
    write_speedup(json, "predicted_speedup", finding->predicted_speedup);
    uint32_t workers = finding->cause == CAUSE_DATA_LOADING ? device->loader.advised_workers : 0;
    json_integer_if(json, "workers", workers, workers);
    write_sentences(json, "evidence", advice_evidence(device, finding->cause));
    write_new_text(json, "fix", advice_fix(device, finding->cause));
    write_other_fix(json, device, finding->cause);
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
    VEC_EACH (note, &report->notes)
        write_new_text(json, NULL, note_text(note));
    json_close_array(json);
    json_close_object(json);
}

void render_json(const struct report *report, FILE *out) {
    json_writer json = json_create_on_file(out);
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
