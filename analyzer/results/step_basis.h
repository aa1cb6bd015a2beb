/* How sure it is that what repeats is a step, from least to most. */
#pragma once

enum step_basis {
    BASIS_REPEAT,     /* only the pattern: it could be a layer */
    BASIS_LOOP,       /* launched by the user's loop, outside any model */
    BASIS_OPTIMIZER,  /* the first work of an optimizer's step */
    BASIS_ANNOTATION, /* the first work in a range that the job marked as a step */
};
