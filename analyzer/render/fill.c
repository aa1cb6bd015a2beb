#include "render/fill.h"

void fill_remarks(const struct report *report, remark_list *remarks) {
    (void)report;
    (void)remarks;
}

void fill_print(const struct device_report *device, FILE *out) {
    (void)device;
    (void)out;
}

void fill_write_json(json_writer json, const struct device_report *device) {
    (void)json;
    (void)device;
}
