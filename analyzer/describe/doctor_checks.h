/* What `gpuwhy doctor` says of each topic. */
#pragma once

#include "diagnose/setup/machine_health.h"
#include "text/sentences.h"
#include "text/units.h"

enum check_status { CHECK_OK, CHECK_WARNING, CHECK_PROBLEM };

/* One topic, in sentences that it owns. */
struct check {
    const char *name;
    const char *title;
    enum check_status status;
    sentences lines;
};

typedef VEC(struct check) check_list;

check_list doctor_checks(const struct checkup *checkup, const struct health *health);
void doctor_checks_free(check_list *checks);
