/* Passes the time between windows where no hook counts the launches. */
#pragma once

#include "explain/ledger/untraced.h"

/* Time alone says nothing of a stretch beside which the device was seen to stand idle. */
bool by_time_can_scale(struct ledger *ledger, int64_t heard_until, int64_t until);

/* No window says what the device does while the loop is at other lines. */
void by_time_end_absence(struct ledger *ledger, struct absence absence, int64_t time);

/* Returns whether the time that is in no pause can be scaled. */
bool by_time_pass(struct ledger *ledger, int64_t until);
