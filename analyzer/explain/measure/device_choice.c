#include "explain/measure/device_choice.h"

#include "frameworks/list.h"
#include "model/host_gpus.h"
#include "util/text.h"

static const char *setting(const struct catalog *catalog, uint32_t process, const char *name) {
    const char *fact = catalog_fact(catalog, process, 0, name);
    return fact && starts_with(fact, "set:") ? fact + strlen("set:") : NULL;
}

static bool is_same_value(const char *a, const char *b) {
    return a && b && strcspn(a, "\n") == strcspn(b, "\n") && !strncmp(a, b, strcspn(a, "\n"));
}

/* A launcher changes the variable for the sake of the processes that it starts. */
static bool started_some_process(const struct catalog *catalog, const char *value) {
    for (uint32_t id = 1; id < catalog->processes.count; id++)
        if (catalog->processes.items[id].tracing != TRACING_NOT_STARTED &&
            is_same_value(setting(catalog, id, "visible_at_start"), value))
            return true;
    return false;
}

/* The driver's list, as far as UUIDs go. */
static gpu_list cuda_gpus_of(const struct catalog *catalog, uint32_t process) {
    gpu_list gpus = {0};
    const char *entry = catalog_fact(catalog, process, 0, "cuda_gpus");
    while (entry && gpus.count < VISIBLE_DEVICES_MAX && strcspn(entry, ",\n") == BARE_UUID_LENGTH) {
        VEC_PUSH(&gpus, (struct gpu){.uuid = "GPU-"});
        memcpy(VEC_LAST(&gpus)->uuid + strlen("GPU-"), entry, BARE_UUID_LENGTH);
        entry = entry[BARE_UUID_LENGTH] == ',' ? entry + BARE_UUID_LENGTH + 1 : NULL;
    }
    return gpus;
}

/* The card that a value would have given the device. If the value has no such ordinal, the device's
 * own card as long as it is among them. NULL if that cannot be told. */
static const struct gpu *card_under(const char *value, const char *order, const gpu_list *gpus,
                                    const struct device_report *device) {
    struct visible_devices visible = visible_devices_resolve(value, order, gpus);
    if (visible.is_guess)
        return NULL;
    if (device->index < visible.count)
        return &gpus->items[visible.gpus[device->index]];
    const struct gpu *own = host_gpus_find(gpus, bare_uuid(device->uuid));
    for (size_t i = 0; i < visible.count; i++)
        if (&gpus->items[visible.gpus[i]] == own)
            return own;
    return NULL;
}

static struct site site_of_stack(const struct analysis *analysis, unsigned long stack) {
    return stack < analysis->roles.stacks.count
               ? site_of_frame(&analysis->catalog, stack_roles_of(&analysis->roles, stack)->site)
               : (struct site){0};
}

static void examine_change(struct device_report *device, const struct analysis *analysis,
                           const gpu_list *host, const gpu_list *seen) {
    const struct catalog *catalog = &analysis->catalog;
    struct device_choice *choice = &device->card.choice;
    uint32_t process = device->card.process;
    const char *later = setting(catalog, process, "visible_at_end");
    if (!later || is_same_value(later, choice->visible) ||
        !catalog_fact(catalog, process, 0, "visible_at_start") ||
        started_some_process(catalog, later))
        return;
    /* With nothing hidden, the driver's own list has the very order that indexes refer to. */
    const struct gpu *meant = card_under(later, setting(catalog, process, "order_at_start"),
                                         !choice->visible && seen->count ? seen : host, device);
    if (meant && !strcmp(bare_uuid(meant->uuid), bare_uuid(device->uuid)))
        return;
    const char *stack = catalog_fact(catalog, process, 0, "visible_at_end_stack");
    choice->ignored_value = later;
    choice->ignored_site = site_of_stack(analysis, stack ? strtoul(stack, NULL, 10) : 0);
    choice->meant = meant ? host_gpus_find(host, bare_uuid(meant->uuid)) : NULL;
}

/* Only if the driver's count bears it out. -1 is the usual way to end a list on purpose. */
static void examine_entries(struct device_choice *choice, const gpu_list *host,
                            const gpu_list *seen) {
    struct visible_devices visible = visible_devices_resolve(choice->visible, NULL, host);
    if (!visible.problem || !visible.count || visible.count != seen->count ||
        (visible.bad_length == 2 && starts_with(visible.bad_entry, "-1")))
        return;
    choice->problem = visible.problem;
    choice->bad_entry = visible.bad_entry;
    choice->bad_length = visible.bad_length;
    choice->visible_count = visible.count;
}

static bool runs_data_parallel(const struct catalog *catalog, const struct frame *frame) {
    return frameworks_split_batches(catalog_text(catalog, frame->file),
                                    catalog_text(catalog, frame->function));
}

/* 0 if there is none. */
static uint32_t find_data_parallel_stack(const struct catalog *catalog) {
    for (uint32_t id = 1; id < catalog->stacks.count; id++)
        if (runs_data_parallel(catalog, &catalog->frames.items[catalog->stacks.items[id].frame]))
            return id;
    return 0;
}

static double busy_share(const struct device_report *device) {
    const struct period_summary *period = report_period(device);
    return (double)period->busy_ns / (double)MAX(period->window_ns, 1);
}

/* Elsewhere, one process's cards may well have different tasks. */
static void examine_balance(struct device_report *devices, size_t count,
                            const struct analysis *analysis) {
    uint32_t stack = count > 1 ? find_data_parallel_stack(&analysis->catalog) : 0;
    struct device_report *busiest = NULL;
    for (size_t i = 0; stack && i < count; i++)
        if (!busiest || devices[i].whole.busy_ns > busiest->whole.busy_ns)
            busiest = &devices[i];
    if (!busiest || !report_can_judge(busiest))
        return;
    const struct device_report *lightest = busiest;
    for (size_t i = 0; i < count; i++)
        if (devices[i].card.process == busiest->card.process && report_can_judge(&devices[i]) &&
            busy_share(&devices[i]) < busy_share(lightest))
            lightest = &devices[i];
    struct device_choice *choice = &busiest->card.choice;
    choice->busy_share = busy_share(busiest);
    choice->lightest_share = busy_share(lightest);
    choice->lightest_index = lightest->index;
    choice->parallel_site = site_of_stack(analysis, stack);
}

void device_choices_examine(struct device_report *devices, size_t count,
                            const struct analysis *analysis, const gpu_list *gpus) {
    for (size_t i = 0; i < count; i++) {
        struct card *card = &devices[i].card;
        AUTO_FREE gpu_list seen = cuda_gpus_of(&analysis->catalog, card->process);
        if (card->process) {
            card->choice.visible = setting(&analysis->catalog, card->process, "visible_at_start");
            examine_change(&devices[i], analysis, gpus, &seen);
            examine_entries(&card->choice, gpus, &seen);
        }
    }
    examine_balance(devices, count, analysis);
}
