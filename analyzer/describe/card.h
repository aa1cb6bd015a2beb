/* What a report says of the cards. */
#pragma once

#include "diagnose/remarks.h"
#include "render/json/writer.h"

void card_remarks(const struct report *report, remark_list *remarks);
void card_describe(const struct device_report *device, sentences *list);
void card_write_json(json_writer json, const struct device_report *device);
