/* The sentences on a blocker, which a report and `gpuwhy doctor` share. */
#pragma once

#include "diagnose/advice.h"
#include "diagnose/setup/blockers.h"
#include "text/units.h"

/* It owns its texts. */
struct blocker_words {
    char *statement;
    sentences evidence;
    char *fix;
};

struct blocker_words blocker_words(const struct survey *survey, const struct blocker *blocker);
void blocker_words_free(struct blocker_words *words);

/* A sentence that needs no particulars. */
const char *blocker_in_brief(enum blocker_kind kind);

/* "PyTorch 2.8.0", or a program's name. */
struct label build_label(const struct build *build);

/* "13.2", from 13020. */
struct label cuda_label(int version);
