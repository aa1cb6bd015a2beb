#include "diagnose/gpu/placement_words.h"

#define VALUE_BYTES_SHOWN 100U
#define ITEMS_SHOWN 8U

struct label quoted(const char *text, size_t length) {
    return format_label("'%.*s%s'", (int)MIN(length, VALUE_BYTES_SHOWN), text,
                        length > VALUE_BYTES_SHOWN ? "..." : "");
}

struct label value_label(const char *value) {
    return quoted(value, strcspn(value, "\n"));
}

void add_item(struct label *list, size_t position, const char *item) {
    size_t length = strlen(list->text);
    if (position <= ITEMS_SHOWN)
        snprintf(list->text + length, sizeof list->text - length, "%s%.30s", position ? ", " : "",
                 position < ITEMS_SHOWN ? item : "...");
}

struct label card_label(const struct card_use *use) {
    if (use->gpu)
        return gpu_label(use->gpu);
    return format_label("GPU-%.8s", use->uuid);
}

void add_idle_cards(const struct placement *placement, struct finding *finding) {
    struct label list = {""};
    size_t position = 0;
    VEC_EACH (use, &placement->cards)
        if (use->is_idle)
            add_item(&list, position++, card_label(use).text);
    SAY(finding, tr("The job could see, and gave no work to: %s."), list.text);
}

void describe_ranks(const struct evidence *evidence, struct finding *finding) {
    if (evidence->ranks > 1)
        SAY(finding, tr("That holds for %zu ranks; rank %d is the first."), evidence->ranks,
            evidence->device->rank);
}
