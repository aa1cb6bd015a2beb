#include "collect/budget/novelty.h"

#include <math.h>

/* A line is known well enough while it has begun up to so many bursts for each traced launch. */
#define BURSTS_PER_TRACED 4U
#define SPELL (2 * SECOND)
/* Rates are known to within this factor, either way. */
#define PACE_FACTOR 1.3
#define PACE_FLOOR 100

static struct sightings *sightings_of(struct novelty *novelty, uint32_t stack) {
    VEC_EXTEND(&novelty->stacks, (size_t)stack + 1);
    return &novelty->stacks.items[stack];
}

void novelty_add_traced(struct novelty *novelty, uint32_t stack) {
    struct sightings *seen = sightings_of(novelty, stack);
    seen->traced += seen->traced < UINT32_MAX / BURSTS_PER_TRACED;
}

void novelty_add_burst(struct novelty *novelty, const struct burst *burst) {
    novelty->spell_launches += burst->launches;
    struct sightings *seen = sightings_of(novelty, burst->stack);
    if (++seen->bursts <= BURSTS_PER_TRACED * seen->traced)
        return;
    novelty->change = CHANGE_OF_CODE;
    /* A window may come too late for it, again and again. */
    seen->traced = seen->traced * 2 + 1;
}

static bool is_new_pace(struct novelty *novelty, double per_second) {
    unsigned pace = (unsigned)MIN(log1p(per_second / PACE_FLOOR) / log(PACE_FACTOR), 60);
    bool is_new = novelty->paces && !(novelty->paces >> pace & 7U);
    novelty->paces |= is_new || !novelty->paces ? 2ULL << pace : 0;
    return is_new;
}

enum change novelty_find(struct novelty *novelty, int64_t now) {
    int64_t length = now - novelty->spell_start;
    if (length >= SPELL) {
        if (novelty->spell_start &&
            is_new_pace(novelty, (double)novelty->spell_launches * SECOND / (double)length))
            novelty->change = MAX(novelty->change, CHANGE_OF_PACE);
        novelty->spell_start = now;
        novelty->spell_launches = 0;
    }
    enum change change = novelty->change;
    novelty->change = CHANGE_NONE;
    return change;
}
