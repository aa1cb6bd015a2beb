/* What the files that write the page's data share. */
#pragma once

#include "diagnose/advice.h"
#include "page/page.h"
#include "render/json/writer.h"

/* These two free what they write. */
void page_write_text(json_writer json, const char *key, char *text);
void page_write_sentences(json_writer json, const char *key, sentences list);

/* Pairs of a cause's number and its time. */
void page_write_causes(json_writer json, const char *key, const int64_t causes[CAUSE_COUNT]);

void page_write_words(json_writer json);

/* What holds for the whole job. `chief` is NULL if it has no devices. */
void page_write_overview(json_writer json, const struct report *report, const struct view *chief);

/* A device's step, findings, course and figures. */
void page_write_device(json_writer json, const struct report *report, const struct view *view);

/* A place in the code, with the lines around it if they can be trusted. `view` may be NULL. */
void page_write_source(json_writer json, const struct view *view, struct site site);

void page_write_timeline(json_writer json, const struct view *view, size_t slices_max);
void page_write_flame(json_writer json, const struct view *view, size_t nodes_max);
void page_write_ranks(json_writer json, const struct report *report, const view_list *views,
                      size_t tiles_max);
