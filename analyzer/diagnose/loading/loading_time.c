#include "diagnose/loading/loading_time.h"

#include "frameworks/packages.h"
#include "util/tally.h"

#define NOTABLE_SHARE 0.25
#define AROUND_SHARE_MAX 0.1
#define EXCESS_FACTOR 2
#define EXCESS_BYTES_MIN 1e6

#define LIBRARY_LOADER                                                                             \
    SIGNS({"torch/utils/data/dataloader.py", NULL}, {NULL, "enumerate(DataLoader)"})

static bool is_in_workers(const struct device_report *device) {
    return device->worker_activity.ns * 2 >= device->evidence[CAUSE_DATA_LOADING].ns;
}

const struct stack_times *loading_stacks(const struct device_report *device) {
    return is_in_workers(device) ? &device->worker_activity.stacks
                                 : &device->evidence[CAUSE_DATA_LOADING].stacks;
}

double loading_share(const struct device_report *device, int64_t ns) {
    int64_t whole = is_in_workers(device) ? device->worker_activity.ns
                                          : device->evidence[CAUSE_DATA_LOADING].ns;
    return MIN((double)ns / (double)MAX(whole, 1), 1);
}

/* Of several, the one that is listed first. */
static enum library library_on(const struct catalog *catalog, uint32_t stack) {
    enum library first = LIBRARY_NONE;
    for (; stack; stack = catalog->stacks.items[stack].caller) {
        const struct frame *frame = &catalog->frames.items[catalog->stacks.items[stack].frame];
        /* A profiler cuts off what comes before a package's name. */
        AUTO_FREE char *path = format_text("/%s", catalog_text(catalog, frame->file));
        enum library library = library_of(path, catalog_text(catalog, frame->function));
        if (library && library_words(library).loading_fix && (!first || library < first))
            first = library;
    }
    return first;
}

/* A line that does little but call a library also frees what that made, and gets the samples whose
 * inner frames were gone before they were read. */
static int64_t time_around(const struct stack_times *stacks, enum library library) {
    struct tally calling = {0};
    VEC_EACH (time, stacks)
        if (library_on(stacks->catalog, time->stack) == library)
            tally_add(&calling, time->site, time->ns);
    struct tally_entry lines[TOP_SITES];
    tally_finish(&calling, lines, TOP_SITES);
    int64_t around = 0;
    for (size_t i = 0; i < TOP_SITES && lines[i].key; i++) {
        int64_t own = 0;
        VEC_EACH (time, stacks)
            own += time->site == lines[i].key && !time->callee ? time->ns : 0;
        around += (double)own < AROUND_SHARE_MAX * (double)lines[i].ns ? own : 0;
    }
    return around;
}

struct library_share costliest_library(const struct device_report *device) {
    const struct stack_times *stacks = loading_stacks(device);
    struct tally libraries = {0};
    VEC_EACH (time, stacks)
        tally_add(&libraries, library_on(stacks->catalog, time->stack), time->ns);
    struct tally_entry top[2];
    tally_finish(&libraries, top, COUNT_OF(top));
    struct library_share best = {0};
    for (size_t i = 0; i < COUNT_OF(top); i++) {
        struct library_share each = {(enum library)top[i].key, loading_share(device, top[i].ns)};
        /* A sure gain comes before a larger one that is not. */
        if (each.share >= NOTABLE_SHARE &&
            (!best.library || (library_words(each.library).is_avoidable &&
                               !library_words(best.library).is_avoidable)))
            best = each;
    }
    if (best.library)
        best.share += loading_share(device, time_around(stacks, best.library));
    return best;
}

/* Whether a site is the user's, and no library's loader runs below it. */
static bool does_own_work(const struct catalog *catalog, const struct stack_time *time) {
    uint32_t stack = time->stack;
    for (; stack && catalog->stacks.items[stack].frame != time->site;
         stack = catalog->stacks.items[stack].caller)
        if (frame_shows(catalog, catalog->stacks.items[stack].frame,
                        SIGNS({"torch/utils/data/", NULL}, {"torchdata/", NULL},
                              {"webdataset/", NULL}, {"tensorflow/python/data/", NULL},
                              {"paddle/io/", NULL}, {"multiprocessing/", NULL},
                              {NULL, "enumerate(Data"})))
            return false;
    const struct frame *site = &catalog->frames.items[time->site];
    return stack && site->line && !package_path(catalog_text(catalog, site->file));
}

struct site_time costliest_line(const struct device_report *device) {
    const struct stack_times *stacks = loading_stacks(device);
    struct tally sites = {0};
    VEC_EACH (time, stacks)
        if (does_own_work(stacks->catalog, time))
            tally_add(&sites, time->site, time->ns);
    struct tally_entry top = tally_largest(&sites);
    if (loading_share(device, top.ns) < NOTABLE_SHARE)
        return (struct site_time){0};
    return (struct site_time){site_of_frame(stacks->catalog, (uint32_t)top.key), top.ns,
                              (uint32_t)top.key};
}

bool has_data_loader(const struct device_report *device) {
    const struct cause_evidence *idle = &device->evidence[CAUSE_DATA_LOADING];
    return time_under(&idle->stacks, LIBRARY_LOADER) * 2 > idle->ns ||
           time_under(&device->worker_activity.stacks,
                      SIGNS({"torch/utils/data/_utils/worker.py", "_worker_loop"})) *
                   2 >
               device->worker_activity.ns;
}

double bytes_used(const struct device_report *device) {
    return (double)report_period(device)->uploads.all.bytes / report_steps(device);
}

bool reads_more_than_it_uses(const struct device_report *device) {
    double used = bytes_used(device);
    return used > 0 && device->loader.bytes_read >= MAX(EXCESS_FACTOR * used, EXCESS_BYTES_MIN);
}
