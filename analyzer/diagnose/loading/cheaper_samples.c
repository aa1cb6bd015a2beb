#include "diagnose/loading/cheaper_samples.h"

#include "diagnose/loading/worker_model.h"

static double hottest_share(const struct device_report *device) {
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    const struct worker_activity *worker_activity = &device->worker_activity;
    if (!device->workers)
        return (double)evidence->sites[0].ns / (double)MAX(evidence->ns, 1);
    return (double)(worker_activity->hottest[0].ns ? worker_activity->hottest[0].ns
                                                   : worker_activity->library_ns) /
           (double)MAX(worker_activity->ns, 1);
}

double step_with_cheaper_samples(const struct evidence *evidence, double unloaded) {
    const struct device_report *device = evidence->device;
    double step = report_step_ns(device);
    double share = hottest_share(device);
    struct loader cheaper = device->loader;
    cheaper.cpu_ns *= 1 - share;
    cheaper.cores.step_cpu_ns -= device->loader.cpu_ns - cheaper.cpu_ns;
    return share <= 0        ? 0
           : device->workers ? step_with(&cheaper, unloaded, device->workers, cheaper.cores.usable)
                             : step - (step - unloaded) * share;
}

void advise_cheaper_samples(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    const struct cause_evidence *idle = evidence->idle;
    const struct worker_activity *worker_activity = &device->worker_activity;
    struct site site = device->workers ? worker_activity->hottest[0].site : idle->sites[0].site;
    enum library library = device->workers ? worker_activity->library : idle->library;
    bool stands_out = device->workers ? worker_activity->library_ns * 4 > worker_activity->ns
                                      : idle->library_ns * 4 > idle->ns;
    const char *on_gpu = stands_out && library_words(library).on_gpu
                             ? tr(library_words(library).on_gpu)
                             : tr(", or on the GPU for whole batches");
    struct label work = site.file ? format_label(tr("the work %s"), place_label(site).text)
                        : library ? format_label(tr("the work of %s"), library_label(library))
                                  : format_label("%s", tr("the work of loading"));
    SET_FIX(finding,
            tr("make each sample cheaper: do %s once beforehand%s. Risk: prepared data takes "
               "space, and is the same in each epoch."),
            work.text, on_gpu);
}
