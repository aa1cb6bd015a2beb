/* Notices, between windows, that a job does what no window has seen. */
#pragma once

#include "collect/budget/schedule.h"
#include "model/events.h"
#include "util/vec.h"

struct sightings {
    uint32_t traced; /* launches */
    uint32_t bursts; /* that began with one */
};

struct novelty {
    VEC(struct sightings) stacks;
    uint64_t paces;      /* a bit for each rate of launches that is known */
    int64_t spell_start; /* 0 in a window */
    uint64_t spell_launches;
    enum change change; /* that calls for a window */
};

void novelty_add_traced(struct novelty *novelty, uint32_t stack);
void novelty_add_burst(struct novelty *novelty, const struct burst *burst);

/* At each tick between windows. */
enum change novelty_find(struct novelty *novelty, int64_t now);
