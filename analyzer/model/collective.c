#include "model/collective.h"

#include "util/text.h"

static const char *const PREFIXES[] = {"nccl", "void nccl", "rccl", "void rccl", NULL};

/* In this order, none is a part of a later one. */
static const char *const NAMES[OPERATION_COUNT] = {[OPERATION_NONE] = "",
                                                   [OPERATION_OTHER] = "other",
                                                   [OPERATION_ALL_REDUCE] = "AllReduce",
                                                   [OPERATION_ALL_GATHER] = "AllGather",
                                                   [OPERATION_REDUCE_SCATTER] = "ReduceScatter",
                                                   [OPERATION_BROADCAST] = "Broadcast",
                                                   [OPERATION_REDUCE] = "Reduce",
                                                   [OPERATION_SEND_RECEIVE] = "SendRecv"};

/* CUPTI gives names as the compiler mangles them: _Z, a length, and the name. */
static const char *without_mangling(const char *name) {
    return starts_with(name, "_Z") ? name + 2 + strspn(name + 2, "0123456789") : name;
}

enum operation collective_operation(const char *kernel) {
    if (!matches_any(without_mangling(kernel), starts_with, PREFIXES))
        return OPERATION_NONE;
    for (enum operation operation = OPERATION_OTHER + 1; operation < OPERATION_COUNT; operation++)
        if (contains(kernel, NAMES[operation]))
            return operation;
    return OPERATION_OTHER;
}

const char *operation_name(enum operation operation) {
    return NAMES[operation];
}

static int compare_ends(const void *left, const void *right) {
    return COMPARE(((const struct collective *)left)->end, ((const struct collective *)right)->end);
}

void collectives_trim(collective_list *list) {
    VEC_SORT(list, compare_ends);
    VEC_DROP_FIRST(list, list->count - MIN(list->count, COLLECTIVES_KEPT));
}
