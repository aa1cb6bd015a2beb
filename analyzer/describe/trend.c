#include "describe/trend.h"

#include "diagnose/cause_labels.h"
#include "explain/measure/digest_merge.h"
#include "text/language.h"

#define LONG_RUN (600 * SECOND)
#define ROWS_MAX 6U
#define STALLS_SHOWN 3U
/* A shorter one may be no more than the machine's noise. */
#define STALL_SHOWN_MIN (250 * MILLISECOND)

int64_t trend_idle_ns(const struct trend_point *point) {
    int64_t idle = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        idle += point->causes[cause];
    return idle;
}

sentences trend_sentences(const struct device_report *device) {
    sentences list = {0};
    size_t count = device->trend_count;
    if (count < 2 ||
        (!device->recent && device->trend[count - 1].end - device->trend->start < LONG_RUN))
        return list;
    size_t rows = MIN(count, ROWS_MAX);
    for (size_t row = 0; row < rows; row++) {
        struct trend_point sum = {.start = device->trend[row * count / rows].start};
        for (size_t i = row * count / rows; i < (row + 1) * count / rows; i++)
            trend_point_add(&sum, &device->trend[i]);
        double idle = (double)trend_idle_ns(&sum);
        double window = idle + (double)sum.busy_ns;
        bool is_notable = idle > 0 && idle >= FINDING_SHARE * window;
        struct label from = duration_label((double)(sum.start - device->origin));
        struct label step = duration_label(window / (double)MAX(sum.steps, 1));
        struct label share = percent_label(idle, window);
        if (is_notable)
            ADD_SENTENCE(&list, tr("From %s: %s a %s, idle %s, chiefly %s"), from.text, step.text,
                         step_word(device), share.text,
                         cause_label(device, largest_cause(sum.causes)));
        else
            ADD_SENTENCE(&list, tr("From %s: %s a %s, idle %s"), from.text, step.text,
                         step_word(device), share.text);
    }
    return list;
}

sentences stall_sentences(const struct device_report *device) {
    sentences list = {0};
    for (size_t i = 0;
         i < MIN(device->stall_count, STALLS_SHOWN) && device->stalls[i].ns >= STALL_SHOWN_MIN;
         i++) {
        const struct stall *stall = &device->stalls[i];
        struct label length = duration_label((double)stall->ns);
        struct label when = duration_label((double)(stall->start - device->origin));
        const char *cause = cause_label(device, stall->cause);
        if (stall->site.function)
            ADD_SENTENCE(&list, tr("%s, %s into the job: %s %s"), length.text, when.text, cause,
                         place_label(stall->site).text);
        else
            ADD_SENTENCE(&list, tr("%s, %s into the job: %s"), length.text, when.text, cause);
    }
    return list;
}
