/* Lists of paths. */
#pragma once

#include "util/vec.h"

#include <stdbool.h>

typedef text_list path_list;

/* Adds a copy, unless the list has it. */
void paths_add(path_list *list, const char *path, size_t length);

/* Adds each part of a text such as PATH, which may be NULL. */
void paths_add_split(path_list *list, const char *text, const char *separators);

/* Adds what matches a pattern under a folder, whose own name is taken literally. */
void paths_add_matches(path_list *list, const char *folder, const char *pattern);

/* The first such match, as a new text; or NULL. */
char *path_first_match(const char *folder, const char *pattern);

/* New texts. The second is NULL if no folder in PATH has the command. */
char *path_parent(const char *path);
char *path_of_command(const char *name);

bool is_same_file(const char *first, const char *second);
const char *temporary_folder(void);
void remove_folder(const char *path); /* with all that is in it */
