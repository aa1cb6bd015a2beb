/* A device's latest collectives, kept to be matched with those of other ranks. */
#pragma once

#include "util/vec.h"

#include <stdint.h>

#define COLLECTIVES_KEPT 2048U

/* Summaries store these numbers. */
enum operation {
    OPERATION_NONE,
    OPERATION_OTHER,
    OPERATION_ALL_REDUCE,
    OPERATION_ALL_GATHER,
    OPERATION_REDUCE_SCATTER,
    OPERATION_BROADCAST,
    OPERATION_REDUCE,
    OPERATION_SEND_RECEIVE,
    OPERATION_COUNT
};

struct collective {
    int64_t start;
    int64_t end;
    int64_t alone_ns; /* with no other work beside it */
    uint8_t operation;
};

typedef VEC(struct collective) collective_list;

/* OPERATION_NONE for a kernel that is no collective. */
enum operation collective_operation(const char *kernel);
const char *operation_name(enum operation operation);

/* Sorts them by their ends, and keeps the last COLLECTIVES_KEPT. */
void collectives_trim(collective_list *list);
