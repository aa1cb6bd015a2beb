#include "diagnose/remarks.h"

#include "describe/card.h"
#include "describe/fill.h"
#include "diagnose/setup/unused_words.h"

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
