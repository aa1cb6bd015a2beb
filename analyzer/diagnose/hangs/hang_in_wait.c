/* A hang in which the thread that drives the GPU is in a call. */
#include "diagnose/hangs/hang_words.h"

static bool applies(const struct evidence *evidence) {
    return evidence->hang->threads.items->kind;
}

const struct diagnosis HANG_IN_WAIT = {
    .id = "hang_in_wait",
    .scope = SCOPE_HANG,
    .describe = describe_hang,
    .fix = TR_LATER("find what should have ended the first thread's wait, among the other threads "
                    "or outside the job, and give the wait a time-out. Risk: a time-out also ends "
                    "waits that are only slow."),
    .applies = applies,
};
