/* The folder that a recording goes to. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct folder {
    char *path;     /* as shown to the user */
    char *own_path; /* this collector's folder inside it, once created */
    bool named;     /* by the user, so that it is kept whatever the job did */
};

/* `named` is the user's choice, or NULL for a new name in the current folder. */
void folder_choose(struct folder *folder, const char *named, pid_t job);

/* Creates the outer folder, and returns 0 or the errno value that makes it unusable. */
int folder_check(struct folder *folder);

/* Creates the folders, and returns the new events file, or -1 with errno set. */
int folder_create(struct folder *folder, const char *host);

void folder_free(struct folder *folder);
