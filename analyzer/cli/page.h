/* The page of a study that was opened with STUDY_FOR_PAGE. */
#ifndef GPUWHY_CLI_PAGE_H
#define GPUWHY_CLI_PAGE_H

#include "cli/study.h"

/* A new text, or NULL if none fits. */
char *page_of_study(struct study *study, size_t bytes_max);

/* To stdout if the path is "-". On failure, says why. */
bool page_save(struct study *study, const char *path);

#endif
