/* The entries for time between windows: the usual mix, which is scaled, and pauses. */
#pragma once

#include "explain/ledger/launch_watch.h"

#define NO_PHASE LOOP_PHASES

void untraced_scale_all_but(struct ledger *ledger, int64_t ns, uint64_t launches);

void untraced_scale(struct ledger *ledger);

/* Takes the time up to `until` for the device's usual mix of work and brief gaps. */
void untraced_cover(struct ledger *ledger, int64_t until);

/* When the GPU ran out of work in a pause: as the host's first wait for it shows, or else as long
 * after the last launch as in windows. */
int64_t untraced_find_drain(const struct ledger *ledger, int64_t until);

/* The usual mix has no wait that is far longer than a step. Between ranks, that is for another. */
void untraced_cover_drain(struct ledger *ledger, int64_t drained);

bool untraced_is_hidden_otherwise(const struct ledger *ledger, int64_t from, int64_t to);

void untraced_book_pause(struct ledger *ledger, uint32_t thread, int64_t until);
