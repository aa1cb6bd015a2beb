#include "diagnose/ranks/lateness_words.h"

#include "diagnose/cause_labels.h"

#include <inttypes.h>

void describe_lateness(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const struct exchange *exchange = &device->exchange;
    if (!exchange->lateness) {
        SAY(finding,
            tr("No rank is the last often enough to be blamed. Rank %d waits longest, for %s of "
               "%s."),
            device->rank, step_label(device, exchange_waiting_ns(exchange)).text, evidence->period);
        return;
    }
    if (exchange->times_last)
        SAY(finding,
            tr("Rank %d is last into %" PRIu64
               " of %s, and the ranks that wait for it lose %s of %s."),
            device->rank, exchange->times_last,
            quantity_label((double)exchange->matched, NOUN_COLLECTIVE).text,
            step_label(device, exchange->late_ns).text, evidence->period);
    else
        SAY(finding,
            tr("Other ranks spend %s more of %s on exchanges than rank %d, so they wait for it."),
            step_label(device, exchange->late_ns).text, evidence->period, device->rank);
    if (exchange->lateness == LATE_BY_EVALUATING)
        return;
    if (exchange->lateness == LATE_FROM_START)
        SAY(finding, tr("Its first work on the GPU comes %s after that of most other ranks."),
            duration_label(exchange->own_ns - exchange->usual_ns).text);
    else if (exchange->alike_count)
        SAY(finding,
            tr("It spends %s of %s on %s. That takes about as long on %s, and %s on the rest, so a "
               "fix must reach each of the slow ones."),
            step_label(device, exchange->own_ns).text, evidence->period,
            exchange->lateness == LATE_BY_KERNELS ? tr("its kernels")
                                                  : cause_label(device, evidence->cause),
            ranks_label(exchange->alike, exchange->alike_count).text,
            step_label(device, exchange->usual_ns).text);
    else if (exchange->lateness == LATE_BY_KERNELS)
        SAY(finding, tr("It spends %s of %s on kernels; the others spend %s."),
            step_label(device, exchange->own_ns).text, evidence->period,
            step_label(device, exchange->usual_ns).text);
    else if (exchange->lateness != LATE_UNEXPLAINED)
        SAY(finding, tr("It spends %s of %s on %s; the others spend %s."),
            step_label(device, exchange->own_ns).text, evidence->period,
            cause_label(device, evidence->cause), step_label(device, exchange->usual_ns).text);
}
