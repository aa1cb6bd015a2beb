#include "render/remarks.h"

#include "render/card.h"
#include "render/fill.h"
#include "render/unused.h"

remark_list remarks_of(const struct report *report) {
    remark_list remarks = {0};
    unused_remarks(report, &remarks);
    card_remarks(report, &remarks);
    fill_remarks(report, &remarks);
    return remarks;
}

void remarks_free(remark_list *remarks) {
    VEC_EACH (remark, remarks) {
        free(remark->headline);
        sentences_free(&remark->evidence);
        free(remark->fix);
    }
    VEC_FREE(remarks);
}
