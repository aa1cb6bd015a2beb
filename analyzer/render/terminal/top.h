/* What `gpuwhy top` shows. */
#pragma once

#include "job/live_summary.h"
#include "render/terminal/screen_lines.h"

/* With several GPUs: the one that most needs a look, and as many of the others as fit. */
void top_draw(screenful *lines, const live_job *job, size_t rows, size_t columns);

/* One line for each GPU, for a log. */
void top_draw_briefly(screenful *lines, const live_job *job);
