/* The page of a study that was opened with STUDY_FOR_PAGE. */
#pragma once

#include "job/job.h"

/* A new text, or NULL if none fits. */
char *page_of_study(struct study *study, size_t bytes_max);

/* To stdout if the path is "-". On failure, says why. */
bool page_save(struct study *study, const char *path);
