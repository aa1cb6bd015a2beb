#include "describe/inconclusive.h"

#include "text/language.h"

static const struct {
    const char *name;
    const char *text;
} DOUBTS[] = {
    [DOUBT_ENDED_EARLY] = {"ended_early",
                           TR_LATER("the job failed or was killed before it trained")},
    [DOUBT_TINY_WINDOW] = {"too_little_work", TR_LATER("the GPU was in use too briefly to judge")},
    [DOUBT_SHORT_WINDOW] = {"too_little_work",
                            TR_LATER("the time from the GPU's first work to its last leaves out "
                                     "much of the trace; record several steps")},
    [DOUBT_MISSING_WORK] = {"lost_records",
                            TR_LATER("the GPU may have been running work that the trace lacks")},
    [DOUBT_UNHOOKED_WORK] = {"estimate", TR_LATER("NVML saw far more work than the hooked calls "
                                                  "account for, so the idle time is too high")},
    [DOUBT_GUESSED_WORK] = {"estimate", TR_LATER("the calls alone cannot show whether the GPU is "
                                                 "kept busy, so the idle time is a lower bound")},
    [DOUBT_CUT_PAUSES] =
        {"cut_pauses",
         TR_LATER("the windows cut off the GPU's long pauses, so the idle time is too low")},
    [DOUBT_UNSEEN_TIME] = {"unseen_time",
                           TR_LATER("too much of the run was not seen; the notes say why")},
    [DOUBT_LOST_RECORDS] =
        {"lost_records",
         TR_LATER("too many device records are missing, so the idle time is an upper bound")},
    [DOUBT_NO_STEPS] = {"no_steps",
                        TR_LATER("without steps, idle time cannot be told apart from start-up")},
    [DOUBT_NO_WORK] = {"no_work", TR_LATER("the recording has no GPU activity")},
    [DOUBT_MISSED_PROCESSES] = {"missed_processes",
                                TR_LATER("some of the job's processes could not be recorded, as "
                                         "under a low ulimit or another user")},
    [DOUBT_MISSING_RANKS] = {"missing_ranks",
                             TR_LATER(
                                 "the time in collectives may be waiting for the missing ranks")},
};

const char *doubt_text(const struct report *report, enum doubt doubt) {
    if (doubt == DOUBT_NO_WORK && report->imported)
        return tr("the trace has no device records, so it cannot show whether the GPU worked");
    if (doubt == DOUBT_MISSING_RANKS && report->ranks.lack_numbers)
        return tr("the time in collectives may be waiting for another process");
    return tr(
        DOUBTS[doubt == DOUBT_LOST_RECORDS && report->imported ? DOUBT_MISSING_WORK : doubt].text);
}

const char *doubt_name(enum doubt doubt) {
    return DOUBTS[doubt].name;
}
