#include "live/prometheus.h"

#include "util/text.h"

struct sampled {
    const char *metric;
    const struct live_host *host;
    const struct live_device *live; /* NULL for a series of the whole host */
};

static void write_label(const char *name, const char *value, FILE *out) {
    AUTO_FREE char *text = printable(value);
    fprintf(out, "%s=\"", name);
    for (const char *c = text; *c; c++) {
        if (*c == '"' || *c == '\\')
            fputc('\\', out);
        fputc(*c, out);
    }
    fputc('"', out);
}

/* The first ones are spelled as dcgm-exporter does. For a MIG instance, it names the card. */
static void write_device_labels(const struct live_device *live, FILE *out) {
    const struct device_report *device = &live->device;
    const struct gpu *gpu = device->card.gpu;
    if (gpu)
        fprintf(out, ",gpu=\"%u\"", gpu->index);
    write_label(",UUID", live->card_uuid, out);
    if (gpu && gpu->is_instance)
        fprintf(out, ",GPU_I_ID=\"%u\"", gpu->gpu_instance);
    fprintf(out, ",cuda=\"%u\"", device->index);
    if (device->rank >= 0)
        fprintf(out, ",rank=\"%d\"", device->rank);
}

/* `label` may be NULL. */
static void write_sample(const struct sampled *sampled, const char *label, const char *label_value,
                         double value, FILE *out) {
    fprintf(out, "gpuwhy_%s{", sampled->metric);
    write_label("Hostname", sampled->host->name, out);
    write_label(",recording", sampled->host->recording, out);
    if (sampled->live)
        write_device_labels(sampled->live, out);
    if (label) {
        fputc(',', out);
        write_label(label, label_value, out);
    }
    fprintf(out, "} %.13g\n", value);
}

static double seconds(int64_t ns) {
    return (double)ns / SECOND;
}

static double share(const struct live_device *live, int64_t ns) {
    return (double)ns / (double)report_period(&live->device)->window_ns;
}

static void write_value(const struct sampled *sampled, double value, FILE *out) {
    write_sample(sampled, NULL, NULL, value, out);
}

static void write_state(const struct sampled *sampled, FILE *out) {
    static const char *const NAMES[] = {LIVE_STATES(CAUSE_NAME)};
    for (enum live_state state = 0; state < LIVE_STATE_COUNT; state++)
        write_sample(sampled, "state", NAMES[state], state == sampled->live->state, out);
}

static void write_wait(const struct sampled *sampled, FILE *out) {
    write_value(sampled, seconds(sampled->live->waited_ns), out);
}

static void write_step(const struct sampled *sampled, FILE *out) {
    const struct device_report *device = &sampled->live->device;
    if (device->has_steps)
        write_value(sampled, report_step_ns(device) / SECOND, out);
}

static void write_idle(const struct sampled *sampled, FILE *out) {
    write_value(sampled, share(sampled->live, report_period(&sampled->live->device)->idle_ns), out);
}

static void write_causes(const struct sampled *sampled, FILE *out) {
    const struct period_summary *period = report_period(&sampled->live->device);
    for (enum cause cause = 0; sampled->live->state != LIVE_PAUSED && cause < CAUSE_COUNT; cause++)
        write_sample(sampled, "cause", cause_name(cause),
                     share(sampled->live, period->causes[cause]), out);
}

static void write_collectives(const struct sampled *sampled, FILE *out) {
    write_value(sampled, share(sampled->live, report_period(&sampled->live->device)->exchange_ns),
                out);
}

static void write_window(const struct sampled *sampled, FILE *out) {
    write_value(sampled, seconds(report_period(&sampled->live->device)->window_ns), out);
}

static void write_age(const struct sampled *sampled, FILE *out) {
    write_value(sampled, seconds(sampled->live->age_ns), out);
}

static void write_estimated(const struct sampled *sampled, FILE *out) {
    write_value(sampled, sampled->live->device.is_estimated, out);
}

static const struct {
    const char *name;
    const char *help;
    void (*write)(const struct sampled *sampled, FILE *out);
    bool is_figure;
} DEVICE_METRICS[] = {
    {"state", "1 for the state that the GPU is in, and 0 for the others.", write_state, false},
    {"stalled_seconds", "How long it has been paused or had unfinished work; else 0.", write_wait,
     false},
    {"step_seconds", "Mean time of the recent steps.", write_step, true},
    {"idle_ratio", "Share of the recent time in which the GPU was idle.", write_idle, true},
    {"idle_cause_ratio", "Share of the recent time in which it was idle for each cause.",
     write_causes, true},
    {"collective_ratio", "Share of the recent time in which only collectives ran.",
     write_collectives, true},
    {"window_seconds", "Length of the recent time that the figures cover.", write_window, true},
    {"window_age_seconds", "How long ago that time ended.", write_age, true},
    {"estimated", "1 if device times are estimated, for want of CUPTI.", write_estimated, true},
};

static void describe(const char *metric, const char *help, FILE *out) {
    fprintf(out, PROMETHEUS_START "%s %s\n# TYPE gpuwhy_%s gauge\n", metric, help, metric);
}

void render_prometheus(const live_job *job, int64_t realtime, FILE *out) {
    describe("recording", "1 while the host's recording grows.", out);
    VEC_EACH (host, job)
        write_sample(&(struct sampled){"recording", host, NULL}, "program", host->title,
                     host->state == HOST_RECORDING, out);
    describe("updated_timestamp_seconds", "When this file was written.", out);
    VEC_EACH (host, job)
        write_value(&(struct sampled){"updated_timestamp_seconds", host, NULL}, seconds(realtime),
                    out);
    for (size_t i = 0; i < COUNT_OF(DEVICE_METRICS); i++) {
        describe(DEVICE_METRICS[i].name, DEVICE_METRICS[i].help, out);
        VEC_EACH (host, job) {
            VEC_EACH (live, &host->devices) {
                bool is_current = live_has_figures(live) && live->state != LIVE_ENDED;
                if (host->state == HOST_RECORDING && (is_current || !DEVICE_METRICS[i].is_figure))
                    DEVICE_METRICS[i].write(&(struct sampled){DEVICE_METRICS[i].name, host, live},
                                            out);
            }
        }
    }
}
