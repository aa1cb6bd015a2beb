/* What excerpt_rows.c adds to an excerpt beside its streams. */
#pragma once

#include "explain/timeline/excerpt.h"

/* A gap's chain of blame: the hand-overs that the ledger made, and what each thread was doing. */
void excerpt_add_chain(struct excerpt *excerpt, struct excerpt_gap *gap,
                       const host_event_list *hand_overs, uint32_t thread, int64_t from,
                       int64_t to);

/* `host_events` are those within a sample's reach of the excerpt, by thread and then time;
 * `hand_overs` go by time. */
void excerpt_add_threads(struct excerpt_builder *builder, struct excerpt *excerpt,
                         const host_event_list *host_events, const host_event_list *hand_overs);
