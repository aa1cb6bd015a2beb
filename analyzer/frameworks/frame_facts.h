/* What a frame says about the thread that is in it. */
#pragma once

#include "model/cause.h"

#include <stdint.h>

enum frame_role {
    FRAME_USER = 1,       /* the user's own code, with a line */
    FRAME_STAND_IN = 2,   /* the next best thing, where a stack has none of that */
    FRAME_INLINE = 4,     /* a comprehension or lambda: part of its caller's line */
    FRAME_FRAMEWORK = 8,  /* dispatches work to the GPU */
    FRAME_MODEL = 16,     /* calls a layer, or runs the backward pass */
    FRAME_OPTIMIZER = 32, /* an optimizer's step */
    FRAME_IMPORT = 64,
    FRAME_WRAPS_USER = 128, /* its purpose extends to user code that it calls */
    FRAME_LAUNCH_STUB = 256,
    FRAME_STEP = 512,
    FRAME_STARTUP = 1024,
    FRAME_BACKWARD = 2048,       /* run by autograd's engine */
    FRAME_GUESS = 4096,          /* all that is said of it rests on a name that the user chose */
    FRAME_YIELDS = 8192,         /* its purpose holds only where no caller has one */
    FRAME_SPAWNS = 16384,        /* what it calls is the task of a new thread or process */
    FRAME_QUEUE = 32768,         /* waits for another thread's or process's result */
    FRAME_DECIDES = 65536,       /* branches on the values that it reads back */
    FRAME_SHAPES = 131072,       /* needs them for the shape of its result */
    FRAME_RELAYS = 262144,       /* as a thread's task, passes on what others have made */
    FRAME_SERVES_CELLS = 524288, /* a notebook kernel's main loop */
    FRAME_RUNS_CELL = 1048576,
    FRAME_LIBRARY = 1 << 21,        /* Python, in a package or the standard library */
    FRAME_PASSES_ON = 1 << 22,      /* a driver or wrapper: what it calls says more */
    FRAME_IS_CALLABLE = 1 << 23,    /* what runs when an object, such as a transform, is called */
    FRAME_STARTS_PROGRAM = 1 << 24, /* a command's script, or `python -m` */
    FRAME_MAY_BE_PROGRAM = 1 << 25, /* its package is not known to be a mere library */
    FRAME_TRAINS = 1 << 26,         /* starts a backward pass */
    FRAME_EVALUATES = 1 << 27,      /* all that runs under it is of that phase */
    FRAME_ROLLS_OUT = 1 << 28,
    FRAME_MOVES_WEIGHTS = 1 << 29,
};

struct frame_facts {
    uint32_t roles;
    uint8_t purpose; /* a cause; CAUSE_UNKNOWN for none */
    uint8_t loading;
    uint8_t library;
};

/* For tables. */
#define IS(what)                                                                                   \
    { .roles = (what) }
#define EVALUATES IS(FRAME_STAND_IN | FRAME_EVALUATES)
#define SERVES(cause)                                                                              \
    { .purpose = (cause) }
#define WRAPS(cause)                                                                               \
    { .roles = FRAME_WRAPS_USER, .purpose = (cause) }
#define SUGGESTS(cause)                                                                            \
    { .roles = FRAME_YIELDS, .purpose = (cause) }
#define LOADS(where)                                                                               \
    { FRAME_WRAPS_USER, CAUSE_DATA_LOADING, where, 0 }
