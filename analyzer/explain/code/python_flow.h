/* Where a statement's result goes, followed by name through its function. A name that outlives the
 * function is followed through the file. */
#pragma once

#include "explain/code/python_statements.h"

enum destination {
    GOES_TO_CALLER = 1,
    GOES_TO_ENVIRONMENT = 2, /* as an action */
    GOES_TO_STOP_TEST = 4,
    GOES_TO_GPU = 8,
    GOES_TO_UPDATE = 16, /* of a tensor, in place */
    GOES_TO_REPORT = 32,
    GOES_OUT_OF_SIGHT = 64,
};

typedef VEC(size_t) position_list;

/* Returns its destinations. `reached` gains the statements that use it, unless it is NULL. From a
 * function's `def`, it is all that the function makes which is followed. */
unsigned python_follow(const statement_list *statements, size_t index, position_list *reached);

bool statement_steps_environment(const struct statement *statement);
bool statement_tests_for_nans(const struct statement *statement);
