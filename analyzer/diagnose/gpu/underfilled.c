/* The finding that a busy GPU is mostly empty. */
#include "describe/fill.h"
#include "text/kernel_name.h"
#include "text/language.h"

static const char *const DETAILS[] = {[UNDERFILL_FEW_BLOCKS] = "few_blocks",
                                      [UNDERFILL_FEW_THREADS] = "few_threads",
                                      [UNDERFILL_SMALL_KERNELS] = "small_kernels"};

/* "scale at train.py:88". */
static char *describe_kernel(const struct kernel_figures *kernel) {
    struct label name = kernel->name[0] ? kernel_name_label(kernel->name) : (struct label){"?"};
    return kernel->site.function
               ? format_text(tr("%s %s"), name.text, place_label(kernel->site).text)
               : format_text("%s", name.text);
}

static char *headline(const struct fill *fill, const char *kernel) {
    struct label busy = percent_label(fill->busy_share, 1);
    struct shape shape = fill->narrowest.longest;
    if (fill->underfill == UNDERFILL_SMALL_KERNELS)
        return format_text(
            tr("Underfilled: the GPU is %s busy, but much of that is kernels too small "
               "to fill it, led by %s."),
            busy.text, kernel);
    if (fill->underfill == UNDERFILL_FEW_THREADS)
        return format_text(
            tr("Underfilled: the GPU is %s busy, but the kernel %s uses %u of the %u "
               "threads in each warp."),
            busy.text, kernel, shape.threads, WARP_THREADS);
    return format_text(tr("Underfilled: the GPU is %s busy, but the kernel %s uses %u of %u SMs."),
                       busy.text, kernel, (unsigned)MIN(shape.blocks, fill->sms), fill->sms);
}

static char *fix(const struct fill *fill) {
    if (fill->underfill == UNDERFILL_SMALL_KERNELS)
        return format_text(
            tr("Give each kernel more to do: a larger batch, or one call for what a "
               "loop now does piece by piece. A larger batch can change convergence."));
    if (fill->underfill == UNDERFILL_FEW_THREADS)
        return format_text(
            tr("Launch it with 128 or 256 threads in each block, and index the work by "
               "thread as well as by block."));
    return format_text(
        tr("Split its work over at least %u blocks of 128 threads or more; if it is a "
           "library's, give it more data in each call. Work that must be serial can "
           "run beside other work, on its own stream."),
        fill->sms);
}

static sentences evidence(const struct fill *fill, size_t devices) {
    struct shape shape = fill->narrowest.longest;
    sentences list = {0};
    VEC_PUSH(&list, format_text(tr("It launches %s of %s, and takes %s of the time."),
                                quantity_label((double)shape.blocks, NOUN_BLOCK).text,
                                quantity_label(shape.threads, NOUN_THREAD).text,
                                percent_label(fill->narrowest_share, 1).text));
    if (fill->narrow_share - fill->narrowest_share >= MENTION_SHARE)
        VEC_PUSH(&list,
                 format_text(tr("For %s of the time, all that runs can use no more than %s of "
                                "the chip."),
                             percent_label(fill->narrow_share, 1).text,
                             percent_label(NARROW_SHARE, 1).text));
    if (devices > 1)
        VEC_PUSH(&list,
                 format_text(tr("%zu GPUs are underfilled; these figures are from the worst."),
                             devices));
    return list;
}

void fill_remarks(const struct report *report, remark_list *remarks) {
    const struct device_report *worst = NULL;
    size_t devices = 0;
    bool spans_ranks = false;
    VEC_EACH (device, &report->devices) {
        if (!device->fill.underfill)
            continue;
        devices++;
        spans_ranks |= worst && worst->rank != device->rank;
        if (!worst || device->fill.narrow_share > worst->fill.narrow_share)
            worst = device;
    }
    if (!worst)
        return;
    const struct fill *fill = &worst->fill;
    char *kernel = describe_kernel(&fill->narrowest);
    struct remark remark = {.cause = "underfilled",
                            .detail = DETAILS[fill->underfill],
                            .rank = spans_ranks ? -1 : worst->rank,
                            .device = worst,
                            .site = fill->narrowest.site,
                            .headline = headline(fill, kernel),
                            .evidence = evidence(fill, devices),
                            .fix = fix(fill)};
    if (devices == 1 && report->devices.count > 1)
        VEC_PUSH(&remark.evidence, format_text(tr("That is on %s."), device_label(worst).text));
    if (report->summaries)
        VEC_PUSH(
            &remark.evidence,
            format_text(
                tr("Hosts of which only a summary was read may have it too; --whole reads all.")));
    VEC_PUSH(remarks, remark);
    free(kernel);
}
