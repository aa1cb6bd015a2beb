/* What a report says of the cards. */
#pragma once

#include "render/json/writer.h"
#include "diagnose/remarks.h"

void card_remarks(const struct report *report, remark_list *remarks);
void card_describe(const struct device_report *device, sentences *list);
void card_write_json(json_writer json, const struct device_report *device);
