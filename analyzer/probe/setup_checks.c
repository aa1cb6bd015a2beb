#include "probe/setup_checks.h"

#include "probe/checks.h"
#include "probe/isolated_check.h"
#include "util/text.h"
#include "util/time.h"

static void check_files(const void *process, struct fact_list *facts) {
    checked_process_imitate(process);
    host_describe("", facts);
    isolate_save(facts);
    builds_check(process, facts);
}

static bool has_state(const struct fact_list *facts, const char *prefix) {
    const char *state = listed_value(fact_list_text(facts), "driver.state");
    return state && starts_with(state, prefix);
}

void inspect(const struct checked_process *process, int64_t patience, struct fact_list *facts) {
    int64_t deadline = now_ns() + patience;
    fact_list_add(facts, "survey", "1");
    if (process->visible)
        fact_list_add(facts, "visible", "%s", process->visible);
    if (process->jax_platforms)
        fact_list_add(facts, "jax_platforms", "%s", process->jax_platforms);
    if (process->has_own_files) {
        fact_list_add(facts, "job.has_own_files", "1");
        return;
    }
    isolate(check_files, process, deadline - patience / 2, facts);
    enum isolation outcome = isolate(driver_check, process, deadline, facts);
    if (!has_state(facts, "") && outcome != ISOLATION_FAILED)
        fact_list_add(facts, "driver.state", outcome == ISOLATION_TIMED_OUT ? "hung" : "crashed");
    /* A driver reads the variable once, so this takes another process. */
    if (process->visible && (has_state(facts, "no_gpu") || has_state(facts, "failed")))
        isolate(driver_check_unhidden, process, deadline, facts);
}

bool inspect_finds_cuda(const struct checked_process *process, int64_t patience) {
    struct fact_list facts = {0};
    isolate(builds_check, process, now_ns() + patience, &facts);
    bool found = listed_value(fact_list_text(&facts), "build.0.module") != NULL;
    fact_list_free(&facts);
    return found;
}
