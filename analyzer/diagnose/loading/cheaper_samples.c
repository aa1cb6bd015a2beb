#include "diagnose/loading/cheaper_samples.h"

#include "diagnose/loading/loading_time.h"
#include "diagnose/loading/worker_model.h"

/* With this part of loading gone, workers have little left to win. */
#define DECISIVE_SHARE 0.75
/* Workers take one setting, so a change of code must do clearly better. */
#define CLEARLY_SHORTER 0.9

double step_without(const struct evidence *evidence, double unloaded, double share) {
    const struct device_report *device = evidence->device;
    double step = report_step_ns(device);
    struct loader cheaper = device->loader;
    cheaper.cpu_ns *= 1 - share;
    cheaper.cores.step_cpu_ns -= device->loader.cpu_ns - cheaper.cpu_ns;
    return share <= 0 ? 0
           : device->workers
               ? step_with(&cheaper, unloaded, device->workers, cheaper.cores.usable) +
                     cheaper.restart_ns
               : step - (step - unloaded) * share;
}

bool beats_workers(const struct evidence *evidence, double share) {
    double unloaded = unloaded_step(evidence);
    if (share >= DECISIVE_SHARE)
        return true;
    return share * 2 >= 1 && evidence->device->loader.is_measured &&
           (!advised_workers(evidence) ||
            step_without(evidence, unloaded, share) <
                CLEARLY_SHORTER * step_with_advised_workers(evidence, unloaded));
}

double step_with_cheaper_samples(const struct evidence *evidence, double unloaded) {
    const struct device_report *device = evidence->device;
    struct library_share known = costliest_library(device);
    double share = !known.library ? loading_share(device, costliest_line(device).ns)
                   : library_words(known.library).is_avoidable ? known.share
                                                               : 0;
    return step_without(evidence, unloaded, share);
}

void advise_cheaper_samples(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    struct library_share known = costliest_library(device);
    struct site line = costliest_line(device).site;
    if (known.library) {
        SAY(finding, tr("%s of loading goes to %s."), percent_label(known.share, 1).text,
            library_label(known.library));
        SET_FIX(finding, "%s", tr(library_words(known.library).loading_fix));
    } else if (reads_more_than_it_uses(device)) {
        SET_FIX(finding, tr("make each sample cheaper: store the data as the model takes it, or "
                            "read only the part that is used. Risk: prepared data takes space, and "
                            "is the same in each epoch."));
    } else if (line.file) {
        SET_FIX(finding,
                tr("make each sample cheaper: do the work %s once beforehand if it is the same in "
                   "each epoch, and else on the GPU for whole batches. Risk: prepared data takes "
                   "space."),
                place_label(line).text);
    } else {
        SET_FIX(finding, tr("make each sample cheaper: store the data as the model takes it, and "
                            "build each batch with a few operations on whole arrays. Risk: "
                            "prepared data takes space, and is the same in each epoch."));
    }
}
