/* A busy GPU that is mostly empty, since its kernels are too small to fill it. */
#include "diagnose/diagnosis.h"
#include "text/kernel_name.h"

#define UNDERFILLED_SHARE 0.25
#define UNDERFILLED_MIN (10 * MILLISECOND)

/* Those of a function that only feeds a log go with its own finding. */
static bool only_watch(const struct device_report *device, struct site kernels) {
    const struct cause_evidence *syncs = &device->evidence[CAUSE_SYNC];
    struct site watcher = syncs->sites[0].site;
    return syncs->watcher.file && report_is_bottleneck(device, CAUSE_SYNC) &&
           device->basis == BASIS_OPTIMIZER && kernels.file == watcher.file &&
           kernels.function == watcher.function;
}

static bool applies(const struct evidence *evidence) {
    const struct fill *fill = &evidence->device->fill;
    const struct device_report *device =
        evidence->device->recent ? evidence->device->recent : evidence->device;
    double window = report_window_ns(device);
    double lost_share = 1 - fill->busy_share + (double)report_period(device)->exchange_ns / window;
    return !(device->doubt && device->doubt < FIRST_DOUBT_ON_BOUNDS) &&
           !only_watch(device, fill->narrowest.site) && fill->narrow_share >= UNDERFILLED_SHARE &&
           fill->narrow_share > lost_share && fill->narrow_share * window >= UNDERFILLED_MIN;
}

static double severity(const struct evidence *evidence) {
    return evidence->device->fill.narrow_share;
}

/* "scale at train.py:88". */
static char *describe_kernel(const struct kernel_figures *kernel) {
    struct label name = kernel->name[0] ? kernel_name_label(kernel->name) : (struct label){"?"};
    return kernel->site.function
               ? format_text(tr("%s %s"), name.text, place_label(kernel->site).text)
               : format_text("%s", name.text);
}

static void advise(const struct device_report *device, const char *kernel,
                   struct finding *finding) {
    const struct fill *fill = &device->fill;
    struct label busy = percent_label(fill->busy_share, 1);
    struct shape shape = fill->narrowest.longest;
    if (fill->narrowest_share * 2 < fill->narrow_share) {
        finding->detail = "small_kernels";
        SET_HEADLINE(finding,
                     tr("Underfilled: the GPU is %s busy, but much of that is kernels too small to "
                        "fill it, led by %s."),
                     busy.text, kernel);
        SET_FIX(finding,
                tr("Give each kernel more to do: a larger batch, or one call for what a loop now "
                   "does piece by piece."));
        if (device->basis >= BASIS_OPTIMIZER)
            SET_FIX(finding, tr("%s A larger batch can change convergence."), finding->fix);
    } else if ((double)shape.blocks > NARROW_SHARE * fill->sms && shape.threads < WARP_THREADS) {
        finding->detail = "few_threads";
        SET_HEADLINE(finding,
                     tr("Underfilled: the GPU is %s busy, but the kernel %s uses %u of the %u "
                        "threads in each warp."),
                     busy.text, kernel, shape.threads, WARP_THREADS);
        SET_FIX(finding, tr("Launch it with 128 or 256 threads in each block, and index the work "
                            "by thread as well as by block."));
    } else {
        finding->detail = "few_blocks";
        SET_HEADLINE(finding,
                     tr("Underfilled: the GPU is %s busy, but the kernel %s uses %u of %u SMs."),
                     busy.text, kernel, (unsigned)MIN(shape.blocks, fill->sms), fill->sms);
        SET_FIX(finding,
                tr("Split its work over at least %u blocks of 128 threads or more; if it is a "
                   "library's, give it more data in each call. Work that must be serial can run "
                   "beside other work, on its own stream."),
                fill->sms);
    }
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct fill *fill = &evidence->device->fill;
    struct shape shape = fill->narrowest.longest;
    AUTO_FREE char *kernel = describe_kernel(&fill->narrowest);
    advise(evidence->device, kernel, finding);
    finding->site = fill->narrowest.site;
    SAY(finding, tr("It launches %s of %s, and takes %s of the time."),
        quantity_label((double)shape.blocks, NOUN_BLOCK).text,
        quantity_label(shape.threads, NOUN_THREAD).text,
        percent_label(fill->narrowest_share, 1).text);
    if (fill->narrow_share - fill->narrowest_share >= MENTION_SHARE)
        SAY(finding, tr("For %s of the time, all that runs can use no more than %s of the chip."),
            percent_label(fill->narrow_share, 1).text, percent_label(NARROW_SHARE, 1).text);
    if (evidence->devices > 1)
        SAY(finding, tr("%zu GPUs are underfilled; these figures are from the worst."),
            evidence->devices);
    else if (evidence->report->devices.count > 1)
        SAY(finding, tr("That is on %s."), device_label(evidence->device).text);
    if (evidence->report->summaries)
        SAY(finding,
            tr("Hosts of which only a summary was read may have it too; --whole reads all."));
}

const struct diagnosis UNDERFILLED = {
    .id = "underfilled",
    .scope = SCOPE_GPU,
    .applies = applies,
    .severity = severity,
    .describe = describe,
};
