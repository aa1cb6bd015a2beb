/* The sentences that several diagnoses of placement share. */
#pragma once

#include "diagnose/diagnosis.h"

/* In quotes, and cut if it is long. A value ends at a newline. */
struct label quoted(const char *text, size_t length);
struct label value_label(const char *value);

/* `position` is from 0. Items past the first few become "...". */
void add_item(struct label *list, size_t position, const char *item);

struct label card_label(const struct card_use *use);
void add_idle_cards(const struct placement *placement, struct finding *finding);

/* One finding stands for all the ranks that share a fault. */
void describe_ranks(const struct evidence *evidence, struct finding *finding);
