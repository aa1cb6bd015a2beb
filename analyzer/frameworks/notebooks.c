/* Jupyter and IPython. */
#include "frameworks/framework.h"

static const struct frame_rule FRAMES[] = {
    {"/ipykernel/iostream.py", NULL, SERVES(CAUSE_LOGGING)},
    {"/IPython/core/display_functions.py", NULL, SERVES(CAUSE_LOGGING)},
    {"/ipykernel/kernelapp.py", "start", IS(FRAME_SERVES_CELLS)},
    {"/IPython/core/interactiveshell.py", "run_code", IS(FRAME_RUNS_CELL)},
    {0},
};

const struct framework FRAMEWORK_NOTEBOOKS = {
    .frames = FRAMES,
    .traced_modules = "IPython,ipykernel,tornado,traitlets,zmq",
};
