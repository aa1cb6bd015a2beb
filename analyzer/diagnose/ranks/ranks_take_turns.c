/* Ranks that wait for each other, with none the last often enough to be blamed. */
#include "diagnose/diagnosis.h"

const struct diagnosis RANKS_TAKE_TURNS = {
    .id = "ranks_take_turns",
    .scope = SCOPE_RANKS,
    .headline = TR_LATER("The ranks wait for each other, and take turns at being the last."),
    .fix = TR_LATER("make steps equally long on all ranks: batch samples of like cost together, "
                    "and have pauses such as garbage collection fall in the same step everywhere. "
                    "Risk: regrouping samples changes the order of training."),
};
