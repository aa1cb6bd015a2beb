/* Books the time between windows. A pause in the launches is blamed as any gap is. The rest is
 * scaled from the windows, by the launches that the hooks counted in each phase, or by time for a
 * job whose launches pass the hooks by. */
#pragma once

#include "explain/ledger/launch_watch.h"

/* Whether work was launched as a window opened or shut, and so is in a burst too. */
bool between_has_counted(const struct ledger *ledger, const struct work *work);

/* The device went out of sight at this time, for whatever reason. Breaks its steps. */
void between_begin(struct ledger *ledger, int64_t time);

/* No traced work starts before `time`. Returns false if that time is to be left out. */
bool between_pass(struct ledger *ledger, int64_t time);

/* The events before `time` are to be dropped. Returns false if a gap may be open among them. */
bool between_forgets(struct ledger *ledger, int64_t time);

/* Books up to the first kernel of a window. */
void between_end(struct ledger *ledger, const struct work *work);

/* No window follows. */
void between_finish(struct ledger *ledger, int64_t time, int64_t metered_until);
