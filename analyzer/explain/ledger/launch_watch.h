/* What windows show of a device's launches and pauses, for finding those between windows. */
#pragma once

#include "explain/ledger/books.h"

/* Longer than the collector's tick, so that every pause ends a burst. */
#define PAUSE_MIN (TICK_MAX + 4 * MILLISECOND)

/* Bursts do not say which of a process's devices they are for. */
bool watch_shows_pauses(const struct ledger *ledger);

int64_t watch_usual_lag(const struct launch_watch *watch);

void watch_add_lag(struct ledger *ledger, int64_t last_launch);

struct loop_thread watch_loop(struct ledger *ledger);

/* For the work that is ready, before any device books its own. */
void watch_count(struct ledger *ledger, const struct work *work, size_t count);

int64_t watch_launches_elsewhere(const struct ledger *ledger);

/* For each piece of traced work, once it is marked. */
void watch_add(struct ledger *ledger, const struct work *work);
