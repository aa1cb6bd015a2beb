/* The report as one HTML file. Its scripts draw it from a block of JSON, and only ever as text. */
#pragma once

#include "page/view.h"

#define PAGE_BYTES_MAX 4900000U

/* Always begins with this. */
#define PAGE_START "<!DOCTYPE html>\n<!-- gpuwhy"

/* A new text with as much detail as fits; NULL if even the least does not. The first view is the
 * one that the page opens on. */
char *page_render(const struct report *report, const view_list *views, size_t bytes_max);
