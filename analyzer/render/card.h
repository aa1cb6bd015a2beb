/* What a report says of the cards. */
#ifndef GPUWHY_RENDER_CARD_H
#define GPUWHY_RENDER_CARD_H

#include "render/json_writer.h"
#include "render/remarks.h"

void card_remarks(const struct report *report, remark_list *remarks);
void card_describe(const struct device_report *device, sentences *list);
void card_write_json(json_writer json, const struct device_report *device);

#endif
