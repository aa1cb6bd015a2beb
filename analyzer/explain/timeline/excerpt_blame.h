/* A gap's chain of blame: the hand-overs that the ledger made, and what each thread was doing. */
#pragma once

#include "explain/timeline/excerpt.h"

void excerpt_add_chain(struct excerpt *excerpt, struct excerpt_gap *gap,
                       const host_event_list *hand_overs, uint32_t thread, int64_t from,
                       int64_t to);
