#include "render/card.h"

void card_remarks(const struct report *report, remark_list *remarks) {
    (void)report;
    (void)remarks;
}

void card_print(const struct report *report, const struct device_report *device, FILE *out) {
    (void)report;
    (void)device;
    (void)out;
}

void card_write_json(json_writer json, const struct device_report *device) {
    (void)json;
    (void)device;
}
