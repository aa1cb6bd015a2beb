#include "selftest/print.h"

#include "render/json/writer.h"
#include "text/paragraph.h"
#include "util/text.h"

#define SCHEMA 1
#define OUTCOME_COLUMN 15
#define DETAIL_COLUMN 25

static const struct test_gpu *gpu_of(const struct selftest *selftest) {
    const struct test_gpu *gpu = &selftest->trials[0].truth.gpu;
    return gpu->name[0] ? gpu : NULL;
}

static bool is_simulated(const struct selftest *selftest) {
    return gpu_of(selftest) && starts_with(gpu_of(selftest)->name, "Simulated");
}

static bool has_times(const struct selftest *selftest, size_t workload) {
    const struct trial *trial = &selftest->trials[workload];
    return WORKLOADS[workload].is_timed && trial->is_done && was_measured(&trial->seen);
}

static double in_ms(int64_t ns) {
    return (double)ns / MILLISECOND;
}

static void print_check(enum check_id id, const struct check *check, FILE *out) {
    static const char *const WORDS[] = {
        [NOT_CHECKED] = "unknown", [CHECK_PASSED] = "ok", [CHECK_FAILED] = "FAILED"};
    fprintf(out, "  %-12s %s", check_name(id), WORDS[check->outcome]);
    int column = OUTCOME_COLUMN + (int)strlen(WORDS[check->outcome]);
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *wrapped = check->detail ? open_memstream(&text, &size) : NULL;
    if (wrapped) {
        paragraph(wrapped, DETAIL_COLUMN, DETAIL_COLUMN, "%s", check->detail);
        fclose(wrapped);
    }
    /* The name and outcome take the place of the first line's indent. */
    fputs(text ? text + column : "\n", out);
}

static void print_row(const char *workload, const char *figure, int64_t reported,
                      struct range truth, FILE *out) {
    fprintf(out, "  %-12s %-14s %9.2f %9.2f", workload, figure, in_ms(reported),
            in_ms(truth.least));
    if (truth.most != truth.least)
        fprintf(out, " to %.2f", in_ms(truth.most));
    fputc('\n', out);
}

static void print_times(const struct selftest *selftest, FILE *out) {
    bool has_heading = false;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (!has_times(selftest, i))
            continue;
        if (!has_heading)
            fprintf(out, "\n  %-12s %-14s %9s %9s\n", "Workload", "Time, in ms", "Reported",
                    "True");
        has_heading = true;
        const struct truth *truth = &selftest->trials[i].truth;
        const struct period_summary *seen = &selftest->trials[i].seen.device;
        enum cause cause = WORKLOADS[i].cause;
        print_row(WORKLOADS[i].name, "busy", seen->busy_ns,
                  (struct range){truth->busy_ns, truth->busy_ns}, out);
        print_row("", "idle", seen->idle_ns, truth->idle_ns, out);
        if (cause != CAUSE_UNKNOWN)
            print_row("", cause_name(cause), seen->causes[cause], truth->paused_ns, out);
    }
}

static void print_cost(const struct selftest *selftest, FILE *out) {
    double bare = (double)selftest->bare_launch_ns / MICROSECOND;
    double recorded = (double)selftest->recorded_launch_ns / MICROSECOND;
    if (!selftest->bare_launch_ns || !selftest->recorded_launch_ns)
        return;
    fputc('\n', out);
    paragraph(out, 0, 0,
              "A launch takes %.1f µs, and %.1f µs while recorded: %+.1f µs, with CUPTI.", bare,
              recorded, recorded - bare);
}

void selftest_print_text(const struct selftest *selftest, FILE *out) {
    const struct test_gpu *gpu = gpu_of(selftest);
    if (gpu)
        paragraph(out, 0, 0, "gpuwhy selftest on %s, with a driver for CUDA %d.%d", gpu->name,
                  gpu->cuda_version / 1000, gpu->cuda_version % 1000 / 10);
    else
        fputs("gpuwhy selftest\n", out);
    if (is_simulated(selftest))
        fputs("This GPU is SIMULATED: the results say nothing about real hardware.\n", out);
    fputc('\n', out);
    for (enum check_id id = 0; id < (gpu ? CHECK_COUNT : CHECK_WORKLOADS + 1); id++)
        print_check(id, &selftest->checks[id], out);
    print_times(selftest, out);
    print_cost(selftest, out);
    fprintf(out, "\n%s%s.\n", selftest->passed ? "Passed" : "FAILED",
            is_simulated(selftest) ? ", on a simulated GPU" : "");
}

static void write_figure(json_writer json, const char *key, int64_t reported, struct range truth) {
    JSON_OBJECT(json, key);
    json_integer(json, "reported", reported);
    json_integer(json, "least", truth.least);
    json_integer(json, "most", truth.most);
}

static void write_workload(json_writer json, enum workload workload, const struct trial *trial) {
    const struct truth *truth = &trial->truth;
    const struct period_summary *seen = &trial->seen.device;
    enum cause cause = WORKLOADS[workload].cause;
    JSON_OBJECT(json, WORKLOADS[workload].name);
    write_figure(json, "busy_ns", seen->busy_ns, (struct range){truth->busy_ns, truth->busy_ns});
    write_figure(json, "idle_ns", seen->idle_ns, truth->idle_ns);
    json_string(json, "cause", cause == CAUSE_UNKNOWN ? NULL : cause_name(cause));
    if (cause == CAUSE_UNKNOWN)
        json_null(json, "cause_ns");
    else
        write_figure(json, "cause_ns", seen->causes[cause], truth->paused_ns);
}

static void write_checks(json_writer json, const struct selftest *selftest) {
    static const char *const WORDS[] = {
        [NOT_CHECKED] = "not_checked", [CHECK_PASSED] = "passed", [CHECK_FAILED] = "failed"};
    JSON_OBJECT(json, "checks");
    for (enum check_id id = 0; id < CHECK_COUNT; id++) {
        JSON_OBJECT(json, check_name(id));
        json_string(json, "outcome", WORDS[selftest->checks[id].outcome]);
        json_string(json, "detail", selftest->checks[id].detail);
    }
}

void selftest_print_json(const struct selftest *selftest, FILE *out) {
    const struct test_gpu *gpu = gpu_of(selftest);
    AUTO_FREE json_writer json = json_open_document(out, SCHEMA);
    json_bool(json, "passed", selftest->passed);
    json_string(json, "gpu", gpu ? gpu->name : NULL);
    json_integer_if(json, "driver_cuda_version", gpu, gpu ? gpu->cuda_version : 0);
    json_bool(json, "simulated", is_simulated(selftest));
    write_checks(json, selftest);
    json_open_object(json, "workloads");
    for (enum workload workload = 0; workload < WORKLOAD_COUNT; workload++)
        if (has_times(selftest, workload))
            write_workload(json, workload, &selftest->trials[workload]);
    json_close(json);
    json_open_object(json, "launch_ns");
    json_integer_if(json, "bare", selftest->bare_launch_ns, selftest->bare_launch_ns);
    json_integer_if(json, "recorded", selftest->recorded_launch_ns, selftest->recorded_launch_ns);
    json_close(json);
    json_close(json);
}
