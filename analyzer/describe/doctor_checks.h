#pragma once

#include "diagnose/advice.h"
#include "diagnose/setup/machine_health.h"

#include <stdio.h>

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

void doctor_print_text(const struct checkup *checkup, const struct health *health, FILE *out);
void doctor_print_json(const struct checkup *checkup, const struct health *health, FILE *out);
