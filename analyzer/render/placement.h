/* The findings on which cards the job ran on. */
#ifndef GPUWHY_RENDER_PLACEMENT_H
#define GPUWHY_RENDER_PLACEMENT_H

#include "render/remarks.h"

void placement_remarks(const struct report *report, remark_list *remarks);

#endif
