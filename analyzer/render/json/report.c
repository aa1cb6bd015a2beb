#include "render/json/report.h"

#include "describe/card.h"
#include "describe/fill.h"
#include "describe/inconclusive.h"
#include "describe/inputs.h"
#include "describe/notes.h"
#include "describe/price.h"
#include "describe/ranks.h"
#include "describe/trend.h"
#include "diagnose/advice.h"
#include "diagnose/bottlenecks.h"
#include "diagnose/finding.h"
#include "diagnose/hangs/hang.h"
#include "diagnose/remarks.h"
#include "model/cupti_version.h"
#include "text/language.h"
#include "text/units.h"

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

static void write_causes(json_writer json, const int64_t causes[CAUSE_COUNT]) {
    json_open_object(json, "causes");
    for (enum cause cause = 1; cause <= CAUSE_COUNT; cause++)
        if (causes[cause % CAUSE_COUNT])
            json_integer(json, cause_name(cause % CAUSE_COUNT), causes[cause % CAUSE_COUNT]);
    json_close_object(json);
}

static void write_period(json_writer json, const struct period_summary *period) {
    json_integer(json, "window_ns", period->window_ns);
    json_integer(json, "busy_ns", period->busy_ns);
    json_integer(json, "idle_ns", period->idle_ns);
    json_integer(json, "kernels", (int64_t)period->kernels.count);
    json_integer(json, "h2d_bytes", (int64_t)period->uploads.all.bytes);
    json_integer(json, "d2h_bytes", (int64_t)period->downloads.all.bytes);
    write_causes(json, period->causes);
}

static void write_course(json_writer json, const struct device_report *device) {
    json_open_array(json, "trend");
    for (const struct trend_point *point = device->trend;
         point < device->trend + device->trend_count; point++) {
        json_open_object(json, NULL);
        json_integer(json, "from_ns", point->start - device->origin);
        json_integer(json, "to_ns", point->end - device->origin);
        json_integer(json, "steps", (int64_t)point->steps);
        json_integer(json, "busy_ns", point->busy_ns);
        json_integer(json, "idle_ns", trend_idle_ns(point));
        write_causes(json, point->causes);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "worst_stalls");
    for (const struct stall *stall = device->stalls; stall < device->stalls + device->stall_count;
         stall++) {
        json_open_object(json, NULL);
        json_integer(json, "from_ns", stall->start - device->origin);
        json_integer(json, "idle_ns", stall->ns);
        json_string(json, "cause", cause_name(stall->cause));
        json_site(json, "site", stall->site);
        json_close_object(json);
    }
    json_close_array(json);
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
    device = report_detail_on(device, cause);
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
    json_integer(json, "unseen_ns", device->unseen_ns);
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
    ranks_write_device(json, device);
    card_write_json(json, device);
    fill_write_json(json, device);
    write_course(json, device);
    json_integer_if(json, "workers", device->workers, device->workers);
    write_speedup(json, "all_fixes_speedup", device->all_fixes_speedup);
    write_replay(json, &device->replay);
    write_sentences(json, "not_the_problem", not_the_problem(device));
    json_close_object(json);
}

static void write_finding(json_writer json, const struct report *report,
                          const struct bottleneck *finding) {
    const struct device_report *device = &report->devices.items[finding->device];
    static const struct cause_evidence NONE;
    const struct cause_evidence *evidence =
        bottleneck_is_only_lateness(finding) ? &NONE : &device->evidence[finding->cause];
    int32_t rank = report_rank_to_fix(report, finding);
    json_open_object(json, NULL);
    json_string(json, "cause", cause_name(finding->cause));
    json_string(json, "detail", detail_name(evidence->detail));
    json_integer_if(json, "rank", rank >= 0, rank);
    json_integer(json, "device", (int64_t)finding->device);
    json_site(json, "site", evidence->sites[0].site);
    write_label(json, evidence->labels[0].site);
    json_bool(json, "inferred", evidence->inferred_ns > evidence->ns / 2);
    json_integer(json, "idle_ns", finding->idle_ns);
    json_integer(json, "waiting_ns", finding->waiting_ns);
    write_speedup(json, "predicted_speedup", finding->predicted_speedup);
    uint32_t workers = finding->cause == CAUSE_DATA_LOADING
                           ? report_detail_on(device, finding->cause)->loader.advised_workers
                           : 0;
    json_integer_if(json, "workers", workers, workers);
    write_sentences(json, "evidence", finding_evidence(report, finding));
    write_new_text(json, "fix", finding_fix(report, finding));
    write_other_fix(json, device, finding->cause);
    json_close_object(json);
}

static void write_stuck_thread(json_writer json, const struct stuck_thread *thread) {
    json_open_object(json, NULL);
    json_integer_if(json, "rank", thread->rank >= 0, thread->rank);
    json_integer(json, "pid", thread->pid);
    json_integer(json, "tid", thread->tid);
    json_string(json, "name", thread->name[0] ? thread->name : NULL);
    json_string(json, "call", thread->kind ? hang_call_name(thread) : NULL);
    json_string(json, "target", thread->target[0] ? thread->target : NULL);
    json_site(json, "site", thread->site.file ? thread->site : thread->innermost);
    json_integer(json, "ns", thread->ns);
    json_close_object(json);
}

/* It has every field of the other findings. The tail is outside the window, so none of it is idle.
 */
static void write_hang(json_writer json, const struct hang *hang) {
    static const char *const UNKNOWN[] = {"detail",  "device",   "within", "predicted_speedup",
                                          "workers", "other_fix"};
    const struct stuck_thread *driver = hang->threads.items;
    bool is_one_rank = driver->rank >= 0;
    VEC_EACH (thread, &hang->threads)
        is_one_rank &= thread->rank < 0 || thread->rank == driver->rank;
    json_open_object(json, NULL);
    json_string(json, "cause", "stalled");
    for (size_t i = 0; i < COUNT_OF(UNKNOWN); i++)
        json_null(json, UNKNOWN[i]);
    json_integer_if(json, "rank", is_one_rank, driver->rank);
    json_site(json, "site", driver->site);
    json_bool(json, "inferred", driver->is_last_seen);
    json_integer(json, "idle_ns", 0);
    json_integer(json, "stalled_ns", hang->ns);
    write_sentences(json, "evidence", hang_evidence(hang));
    json_string(json, "fix", hang_fix(hang));
    json_open_array(json, "threads");
    VEC_EACH (thread, &hang->threads)
        write_stuck_thread(json, thread);
    json_close_array(json);
    json_close_object(json);
}

static void write_remark(json_writer json, const struct report *report,
                         const struct remark *remark) {
    static const char *const UNKNOWN[] = {"within", "predicted_speedup", "workers", "other_fix"};
    json_open_object(json, NULL);
    json_string(json, "cause", remark->cause);
    json_string(json, "detail", remark->detail);
    json_integer_if(json, "rank", remark->rank >= 0, remark->rank);
    json_integer_if(json, "device", remark->device,
                    remark->device ? remark->device - report->devices.items : 0);
    json_site(json, "site", remark->site);
    for (size_t i = 0; i < COUNT_OF(UNKNOWN); i++)
        json_null(json, UNKNOWN[i]);
    json_bool(json, "inferred", false);
    json_integer(json, "idle_ns", 0);
    json_open_array(json, "evidence");
    json_string(json, NULL, remark->headline);
    VEC_EACH (sentence, &remark->evidence)
        json_string(json, NULL, *sentence);
    json_close_array(json);
    json_string(json, "fix", remark->fix);
    json_close_object(json);
}

static void write_ending(json_writer json, struct job_ending ending) {
    static const char *const WAYS[] = {[END_UNKNOWN] = "unknown",
                                       [END_EXITED] = "exited",
                                       [END_RUNNING] = "running",
                                       [END_FAILED] = "exited",
                                       [END_KILLED] = "killed"};
    bool was_killed = ending.how == END_KILLED;
    json_open_object(json, "ended");
    json_string(json, "how", WAYS[ending.how]);
    json_integer_if(json, "status",
                    (ending.how == END_EXITED || ending.how == END_FAILED) && ending.number >= 0,
                    ending.number);
    json_string(json, "signal",
                was_killed && ending.number >= 0 ? signal_label(ending.number).text : NULL);
    json_close_object(json);
}

static void write_blind_spots(json_writer json, const struct report *report) {
    static const char *const REASONS[UNSEEN_REASONS] = {[UNSEEN_OTHER_PROFILER] = "other_profiler",
                                                        [UNSEEN_DISK_CAP] = "disk_cap",
                                                        [UNSEEN_DISK_FULL] = "disk_full",
                                                        [UNSEEN_STOPPED] = "stopped"};
    json_open_array(json, "unseen");
    VEC_EACH (spot, &report->blind_spots) {
        json_open_object(json, NULL);
        json_integer_if(json, "rank", spot->rank >= 0, spot->rank);
        json_integer(json, "from_ns", spot->from);
        json_integer(json, "to_ns", spot->to);
        json_string(json, "reason", REASONS[spot->reason]);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_capture(json_writer json, const struct report *report) {
    json_open_object(json, "capture");
    json_string(json, "device_times",
                report->estimated ? "estimated"
                : report->traced  ? "measured"
                                  : "none");
    write_new_text(json, "cupti_version", cupti_version_text(report->cupti_version));
    json_bool(json, "simulated", report->simulated);
    json_bool(json, "complete", !report->incomplete);
    json_integer(json, "events", (int64_t)report->events);
    json_integer(json, "lost_events", (int64_t)report->lost_events);
    write_ending(json, report->ended);
    json_integer(json, "detail_from_ns", report->detail_from);
    write_blind_spots(json, report);
    json_open_array(json, "notes");
    VEC_EACH (note, &report->notes)
        write_new_text(json, NULL, note_text(note));
    sentences on_ranks = ranks_notes(report);
    VEC_EACH (note, &on_ranks)
        json_string(json, NULL, *note);
    sentences_free(&on_ranks);
    json_close_array(json);
    json_close_object(json);
}

static void write_doubt(json_writer json, const struct report *report) {
    if (!report->doubt) {
        json_null(json, "inconclusive");
        return;
    }
    json_open_object(json, "inconclusive");
    json_string(json, "reason", doubt_name(report->doubt));
    json_string(json, "text", doubt_text(report, report->doubt));
    json_close_object(json);
}

void render_json(const struct report *report, FILE *out) {
    language_ignore_environment(true);
    json_writer json = json_create_on_file(out);
    json_open_object(json, NULL);
    json_integer(json, "schema", SCHEMA);
    json_string(json, "verdict", VERDICTS[report->verdict]);
    write_doubt(json, report);
    origins_write_json(json, report);
    write_capture(json, report);
    json_open_array(json, "devices");
    VEC_EACH (device, &report->devices)
        write_device(json, device);
    json_close_array(json);
    ranks_write_json(json, report);
    price_write_json(json, report);
    json_open_array(json, "findings");
    VEC_EACH (finding, &report->bottlenecks)
        write_finding(json, report, finding);
    VEC_EACH (hang, &report->hangs)
        write_hang(json, hang);
    remark_list remarks = remarks_of(report);
    VEC_EACH (remark, &remarks)
        write_remark(json, report, remark);
    remarks_free(&remarks);
    json_close_array(json);
    json_close_object(json);
    json_free(json);
    language_ignore_environment(false);
}
