/* The findings on which cards the job ran on. */
#pragma once

#include "diagnose/remarks.h"

void placement_remarks(const struct report *report, remark_list *remarks);
