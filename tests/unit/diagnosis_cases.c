#include "diagnosis_cases.h"

#include "diagnose/findings.h"
#include "diagnose/list.h"

struct device_report *add_device(struct report *report, struct period_summary steady) {
    steady.window_ns = SECOND;
    steady.idle_ns = IDLE;
    steady.busy_ns = SECOND - IDLE;
    VEC_PUSH(&report->devices, (struct device_report){.rank = -1,
                                                      .uuid = "",
                                                      .environment = "",
                                                      .has_steps = true,
                                                      .steps = 10,
                                                      .steady = steady});
    return VEC_LAST(&report->devices);
}

void expect_only(struct report *report, const char *id, const char *in_fix) {
    finding_list findings = findings_of(report);
    assert_int_equal(findings.count, 1);
    assert_string_equal(findings.items->diagnosis->id, id);
    assert_true(findings.items->headline[0]);
    if (!contains(findings.items->fix, in_fix))
        fail_msg("%s: %s", id, findings.items->fix);
    findings_free(&findings);
    report_free(report);
}

void expect_on_idle_time(const struct idle_case *each) {
    struct report report = {0};
    struct device_report *device = add_device(&report, each->steady);
    device->workers = each->workers;
    device->loader = each->loader;
    device->exchange = each->exchange;
    device->environment = each->environment ? each->environment : "";
    struct cause_evidence *idle = &device->evidence[each->cause];
    *idle = each->idle;
    idle->ns = idle->avoidable_ns = IDLE;
    if (each->prepare)
        each->prepare(device);
    struct evidence evidence = evidence_of_idle(device, each->cause);
    idle->diagnosis = each->is_dropped ? NULL : first_diagnosis(SCOPE_IDLE, &evidence);
    VEC_PUSH(&report.bottlenecks,
             (struct bottleneck){.cause = each->cause,
                                 .idle_ns = IDLE,
                                 .waiting_ns = (int64_t)each->exchange.waiting_ns});
    expect_only(&report, each->id, each->in_fix);
}
