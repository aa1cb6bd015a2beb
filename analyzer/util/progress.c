#include "util/progress.h"

#include "util/memory.h"
#include "util/time.h"

#include <unistd.h>

#define FIRST_DRAWING_AFTER SECOND
#define DRAWING_INTERVAL (100 * MILLISECOND)
#define BAR_WIDTH 30
#define LINE_WIDTH (BAR_WIDTH + 24)

struct progress progress_start(FILE *out) {
    return (struct progress){.terminal = out && isatty(fileno(out)) ? out : NULL,
                             .next_drawing = now_ns() + FIRST_DRAWING_AFTER,
                             .part_size = 1};
}

void progress_set_part(struct progress *progress, size_t index, size_t count) {
    progress->part_size = 1 / (double)count;
    progress->part_start = (double)index / (double)count;
}

void progress_update(struct progress *progress, double done, double total) {
    if (!progress || !progress->terminal || total <= 0 || now_ns() < progress->next_drawing)
        return;
    double fraction = progress->part_start + progress->part_size * MIN(done / total, 1);
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(fraction * BAR_WIDTH) ? '#' : '.';
    fprintf(progress->terminal, "\rgpuwhy: reading [%s] %3d%%", bar, (int)(fraction * 100));
    fflush(progress->terminal);
    progress->is_drawn = true;
    progress->next_drawing = now_ns() + DRAWING_INTERVAL;
}

void progress_wipe(struct progress *progress) {
    if (progress->is_drawn) {
        fprintf(progress->terminal, "\r%*s\r", LINE_WIDTH, "");
        fflush(progress->terminal);
    }
    progress->is_drawn = false;
}
