/* Which threads an excerpt shows, and what each of them did. */
#pragma once

#include "explain/timeline/excerpt.h"

/* `host_events` are those within a sample's reach of the excerpt, by thread and then time;
 * `hand_overs` go by time. */
void excerpt_add_threads(struct excerpt_builder *builder, struct excerpt *excerpt,
                         const host_event_list *host_events, const host_event_list *hand_overs);
