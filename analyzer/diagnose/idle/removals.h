/* Changes to the replay that take out a piece of code, whatever causes its time has. */
#pragma once

#include "diagnose/diagnosis.h"

/* The stacks that are in a part of the source, or show any of some signs. Either may be NULL. */
struct code_choice {
    const struct code_part *part;
    const struct sign *signs;
    bool moves_to_gpu; /* so that its dispatch and its kernels stay */
};

/* Its host time, waits, copies and kernels. */
void remove_code(const struct evidence *evidence, struct scenario *scenario,
                 struct code_choice code);

/* One share's time, and any kernels that it launches. */
void remove_with_work(struct scenario *scenario, const struct share *share);

/* The host's own time at the cause's stacks that have any of the facts. Waits for the GPU stay. */
void remove_part_with(const struct evidence *evidence, struct scenario *scenario, uint32_t facts,
                      double part);
