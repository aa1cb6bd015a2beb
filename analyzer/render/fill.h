/* What a report says of how full the GPU is. */
#ifndef GPUWHY_RENDER_FILL_H
#define GPUWHY_RENDER_FILL_H

#include "render/json_writer.h"
#include "render/remarks.h"

void fill_remarks(const struct report *report, remark_list *remarks);
void fill_print(const struct device_report *device, FILE *out);
void fill_write_json(json_writer json, const struct device_report *device);

/* A kernel's resources and bounds, as far as they are known, for its slice in an export. */
void fill_write_arguments(json_writer json, const struct chip *chip, const struct work *work);

#endif
