#include "probe/visible_devices.h"

#include "util/text.h"

#include <ctype.h>
#include <stdio.h>

struct entry {
    const char *text;
    size_t length;
};

static bool is_uuid(struct entry entry) {
    return entry.length >= 4 &&
           (starts_with(entry.text, "GPU-") || starts_with(entry.text, "MIG-"));
}

/* As with strtoul, whatever follows the digits is ignored. */
static enum visible_problem find_by_index(struct entry entry, const gpu_list *gpus, size_t *found) {
    size_t at = strspn(entry.text, " \t");
    at += entry.text[at] == '+';
    if (at >= entry.length || !isdigit((unsigned char)entry.text[at]))
        return VISIBLE_MALFORMED;
    unsigned long left = strtoul(entry.text + at, NULL, 10);
    for (*found = 0; *found < gpus->count; ++*found)
        if (!gpus->items[*found].is_instance && left-- == 0)
            return VISIBLE_FINE;
    return VISIBLE_NO_SUCH_INDEX;
}

/* Before driver 470 an instance was MIG-<its card's UUID>/<GPU instance>/<compute instance>. */
static bool has_old_name(const struct gpu *instance, const struct gpu *card, struct entry entry) {
    char ids[32];
    size_t ids_length = (size_t)snprintf(ids, sizeof ids, "/%u/%u", instance->gpu_instance,
                                         instance->compute_instance);
    return card && starts_with(entry.text, "MIG-GPU-") && entry.length > 8 + ids_length &&
           memcmp(entry.text + entry.length - ids_length, ids, ids_length) == 0 &&
           strncasecmp(card->uuid, entry.text + 4, entry.length - ids_length - 4) == 0;
}

static enum visible_problem find_by_uuid(struct entry entry, const gpu_list *gpus, size_t *found) {
    size_t matches = 0;
    const struct gpu *card = NULL;
    VEC_EACH (gpu, gpus) {
        card = gpu->is_instance ? card : gpu;
        if (strncasecmp(gpu->uuid, entry.text, entry.length) == 0 ||
            (gpu->is_instance && has_old_name(gpu, card, entry))) {
            *found = (size_t)(gpu - gpus->items);
            matches++;
        }
    }
    return matches == 1 ? VISIBLE_FINE : matches ? VISIBLE_AMBIGUOUS : VISIBLE_NO_SUCH_UUID;
}

static enum visible_problem add_entry(struct visible_devices *visible, struct entry entry,
                                      bool by_uuid, const gpu_list *gpus) {
    size_t found = 0;
    if (is_uuid(entry) != by_uuid)
        return VISIBLE_MALFORMED;
    enum visible_problem problem =
        by_uuid ? find_by_uuid(entry, gpus, &found) : find_by_index(entry, gpus, &found);
    if (problem)
        return problem;
    for (size_t i = 0; i < visible->count; i++) {
        if (visible->gpus[i] == found) {
            visible->count = 0;
            return VISIBLE_REPEATED;
        }
    }
    if (visible->count < VISIBLE_DEVICES_MAX)
        visible->gpus[visible->count++] = found;
    return VISIBLE_FINE;
}

static void add_entries(struct visible_devices *visible, const char *value, bool by_uuid,
                        const gpu_list *gpus) {
    /* A comma at the end is harmless. */
    while (*value && *value != '\n') {
        struct entry entry = {value, strcspn(value, ",\n")};
        visible->problem = add_entry(visible, entry, by_uuid, gpus);
        if (visible->problem) {
            visible->bad_entry = entry.text;
            visible->bad_length = entry.length;
            return;
        }
        value += entry.length + (value[entry.length] == ',');
    }
}

static bool are_alike(const gpu_list *gpus) {
    VEC_EACH (gpu, gpus)
        if (!gpu->is_instance && strcmp(gpu->name, gpus->items[0].name) != 0)
            return false;
    return true;
}

/* A process gets one MIG instance, and then no whole card. A divided card stands for its first. */
static void settle_instances(struct visible_devices *visible, const gpu_list *gpus) {
    size_t kept = 0;
    for (size_t i = 0; i < visible->count; i++) {
        size_t place = visible->gpus[i];
        bool is_divided = gpus->items[place].is_divided;
        if (place + is_divided < gpus->count && gpus->items[place + is_divided].is_instance) {
            visible->is_guess |= is_divided || visible->count > 1;
            visible->gpus[0] = place + is_divided;
            visible->count = 1;
            return;
        }
        if (!is_divided)
            visible->gpus[kept++] = place;
    }
    visible->count = kept;
}

struct visible_devices visible_devices_resolve(const char *value, const char *order,
                                               const gpu_list *gpus) {
    struct visible_devices visible = {0};
    bool by_uuid = value && is_uuid((struct entry){value, strcspn(value, ",\n")});
    if (!value) {
        for (size_t i = 0; i < gpus->count && visible.count < VISIBLE_DEVICES_MAX; i++)
            if (!gpus->items[i].is_instance)
                visible.gpus[visible.count++] = i;
    } else if (!*value || *value == '\n') {
        visible.problem = VISIBLE_EMPTY;
        visible.bad_entry = value;
    } else {
        add_entries(&visible, value, by_uuid, gpus);
    }
    bool by_bus =
        order && starts_with(order, "PCI_BUS_ID") && strcspn(order, "\n") == strlen("PCI_BUS_ID");
    visible.is_guess = visible.count && !by_uuid && !by_bus && !are_alike(gpus);
    settle_instances(&visible, gpus);
    return visible;
}
