/* Why idle time cannot be judged. */
#pragma once

enum doubt {
    DOUBT_NONE,
    /* With one of these, a device's figures say nothing. */
    DOUBT_ENDED_EARLY, /* the job failed before it trained */
    DOUBT_TINY_WINDOW,
    DOUBT_SHORT_WINDOW, /* beside the trace that it is in */
    DOUBT_MISSING_WORK,
    DOUBT_UNHOOKED_WORK, /* of an estimate */
    /* With one of these, they are only a bound. */
    DOUBT_GUESSED_WORK,
    DOUBT_CUT_PAUSES, /* by the edges of windows */
    DOUBT_UNSEEN_TIME,
    DOUBT_LOST_RECORDS,
    DOUBT_NO_STEPS,
    /* These are of the whole job. */
    DOUBT_NO_WORK,
    DOUBT_MISSED_PROCESSES,
    DOUBT_MISSING_RANKS,
    FIRST_DOUBT_ON_BOUNDS = DOUBT_GUESSED_WORK,
};
