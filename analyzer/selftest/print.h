#pragma once

#include "selftest/judge.h"

void selftest_print_text(const struct selftest *selftest, FILE *out);
void selftest_print_json(const struct selftest *selftest, FILE *out);
