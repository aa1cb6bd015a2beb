/* Where each thread was, at moments that grow sparser as it runs on. The books begin only with the
 * GPU's first work, so this is what tells of the start-up before it. */
#pragma once

#include "model/events.h"
#include "util/vec.h"

struct sighted_thread {
    int64_t first;
    int64_t next; /* when another is due */
};

struct whereabouts {
    VEC(struct sample) list;
    VEC(struct sighted_thread) threads;
};

/* Takes samples, and calls that were too long to be sampled in. */
void whereabouts_observe(struct whereabouts *whereabouts, const struct event *event);

void whereabouts_free(struct whereabouts *whereabouts);
