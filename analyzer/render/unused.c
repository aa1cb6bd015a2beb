#include "render/unused.h"

void unused_remarks(const struct report *report, remark_list *remarks) {
    (void)report;
    (void)remarks;
}
