#include "render/json/sections.h"

#include "describe/inputs.h"
#include "text/redaction.h"

#include <math.h>

static void open_entry(json_writer json, const char *name, int64_t recorded) {
    json_open_object(json, NULL);
    AUTO_FREE char *shown = redacted_name(name);
    json_string(json, "path", shown);
    json_string(json, "recorded", recorded ? origins_timestamp(recorded).text : NULL);
}

void origins_write_json(json_writer json, const struct report *report) {
    json_open_array(json, "inputs");
    VEC_EACH (origin, &report->origins) {
        open_entry(json, origin->name, origin->recorded);
        json_close(json);
    }
    json_close(json);
    json_open_array(json, "passed_over");
    for (size_t i = 0; i < report->passed_over_count; i++) {
        const struct passed_over *other = &report->passed_over[i];
        open_entry(json, other->name, other->recorded);
        json_string(json, "reason",
                    other->reason == PASSED_WITHOUT_GPU ? "no_gpu_work" : "other_run");
        json_close(json);
    }
    json_close(json);
    JSON_ARRAY(json, "runs");
    VEC_EACH (run, &report->runs) {
        JSON_OBJECT(json, NULL);
        json_string(json, "title", run->title);
        json_integer(json, "from_ns", run->from);
        json_real(json, "idle_share", run->is_judged ? run->idle_share : NAN);
        json_bool(json, "reported", run == &report->runs.items[report->run]);
    }
}
