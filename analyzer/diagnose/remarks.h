/* The findings that are not about idle time, as sentences. */
#pragma once

#include "diagnose/advice.h"

/* It owns its headline, evidence and fix. */
struct remark {
    const char *cause;
    const char *detail;
    int32_t rank;                       /* -1 for none, or for several */
    const struct device_report *device; /* or NULL */
    struct site site;
    char *headline;
    sentences evidence;
    char *fix;
};

typedef VEC(struct remark) remark_list;

remark_list remarks_of(const struct report *report);
void remarks_free(remark_list *remarks);
