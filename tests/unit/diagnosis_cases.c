#include "diagnosis_cases.h"

#include "diagnose/findings.h"
#include "diagnose/list.h"
#include "frameworks/drivers.h"

static struct catalog catalog;
static struct stack_time stack_times[8];
static size_t stack_time_count;

static uint32_t add_text(const char *text) {
    return text ? (uint32_t)VEC_PUSH(&catalog.strings, format_text("%s", text)) : 0;
}

struct stack_times time_on_stack(struct device_report *device, const struct sign *frames,
                                 int64_t ns) {
    if (!stack_time_count)
        catalog_init(&catalog);
    assert_true(stack_time_count < COUNT_OF(stack_times));
    struct stack_time *time = &stack_times[stack_time_count++];
    *time = (struct stack_time){.ns = ns};
    for (; frames->file || frames->function; frames++) {
        struct frame frame = {add_text(frames->file), add_text(frames->function), 1, 0,
                              frames->file ? FRAME_IS_CODE : FRAME_IS_OPERATOR};
        uint32_t id = (uint32_t)VEC_PUSH(&catalog.frames, frame);
        time->stack = (uint32_t)VEC_PUSH(&catalog.stacks, (struct stack){time->stack, id});
        if (frames->file && !contains(frames->file, "/site-packages/"))
            *time = (struct stack_time){.stack = time->stack, .site = id, .ns = ns};
        else if (frames->file && !time->callee)
            time->callee = id;
    }
    device->catalog = &catalog;
    device->drivers = drivers_find(&catalog);
    return (struct stack_times){.catalog = &catalog, .items = time, .count = 1};
}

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
    if (stack_time_count)
        catalog_free(&catalog);
    stack_time_count = 0;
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
    if (each->stack)
        idle->stacks = time_on_stack(device, each->stack, IDLE);
    VEC_EACH (time, &idle->stacks)
        time->facts |= each->facts;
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
