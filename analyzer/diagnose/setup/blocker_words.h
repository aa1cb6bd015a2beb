/* The sentences on a hurdle, which a report and `gpuwhy doctor` share. */
#pragma once

#include "diagnose/advice.h"
#include "diagnose/setup/blockers.h"
#include "text/units.h"

/* It owns its texts. */
struct hurdle_words {
    char *statement;
    sentences evidence;
    char *fix;
};

struct hurdle_words hurdle_words(const struct survey *survey, const struct hurdle *hurdle);
void hurdle_words_free(struct hurdle_words *words);

/* A sentence that needs no particulars. */
const char *hurdle_in_brief(enum hurdle_kind kind);

/* "PyTorch 2.8.0", or a program's name. */
struct label build_label(const struct build *build);

/* "13.2", from 13020. */
struct label cuda_label(int version);
