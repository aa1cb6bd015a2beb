#include "diagnose/gpu/placement.h"

#include "text/language.h"
#include "text/units.h"

#define VALUE_BYTES_SHOWN 100U
#define ITEMS_SHOWN 8U

#define ADD(remark, ...) VEC_PUSH(&(remark)->evidence, format_text(__VA_ARGS__))

static struct remark *begin(remark_list *remarks, const char *detail,
                            const struct device_report *device) {
    VEC_PUSH(remarks, (struct remark){.cause = "placement",
                                      .detail = detail,
                                      .rank = device ? device->rank : -1,
                                      .device = device});
    return VEC_LAST(remarks);
}

static struct label quoted(const char *text, size_t length) {
    struct label label;
    snprintf(label.text, sizeof label.text, "'%.*s%s'", (int)MIN(length, VALUE_BYTES_SHOWN), text,
             length > VALUE_BYTES_SHOWN ? "..." : "");
    return label;
}

static struct label value_label(const char *value) {
    return quoted(value, strcspn(value, "\n"));
}

/* `position` is from 0. Items past the first few become "...". */
static void add_item(struct label *list, size_t position, const char *item) {
    size_t length = strlen(list->text);
    if (position <= ITEMS_SHOWN)
        snprintf(list->text + length, sizeof list->text - length, "%s%.30s", position ? ", " : "",
                 position < ITEMS_SHOWN ? item : "...");
}

static bool has_ignored_value(const struct device_choice *choice) {
    return choice->ignored_value;
}

static bool has_bad_entry(const struct device_choice *choice) {
    return choice->problem;
}

static bool is_uneven(const struct device_choice *choice) {
    return choice->is_uneven;
}

/* One finding stands for all the ranks that share a fault. NULL if none has it. */
static struct remark *begin_on_first(const struct report *report, remark_list *remarks,
                                     const char *detail,
                                     bool (*has_fault)(const struct device_choice *)) {
    struct remark *remark = NULL;
    size_t other_ranks = 0;
    int32_t last_rank = -1;
    VEC_EACH (device, &report->devices) {
        if (!has_fault(&device->card.choice))
            continue;
        other_ranks += remark && device->rank != last_rank;
        remark = remark ? remark : begin(remarks, detail, device);
        last_rank = device->rank;
    }
    if (remark && other_ranks) {
        remark->rank = -1;
        ADD(remark, tr("That holds for %zu ranks; rank %d is the first."), other_ranks + 1,
            remark->device->rank);
    }
    return remark;
}

static void describe_late_change(struct remark *remark) {
    const struct device_choice *choice = &remark->device->card.choice;
    remark->site = choice->ignored_site;
    remark->headline = format_text(
        tr("CUDA_VISIBLE_DEVICES was changed after CUDA started, which has no effect."));
    if (remark->site.file)
        ADD(remark, tr("It was set to %s %s."), value_label(choice->ignored_value).text,
            place_label(remark->site).text);
    else
        ADD(remark, tr("It was set to %s."), value_label(choice->ignored_value).text);
    if (choice->visible)
        ADD(remark, tr("CUDA started with %s, so the work ran on %s."),
            value_label(choice->visible).text, device_label(remark->device).text);
    else
        ADD(remark, tr("CUDA started with it unset, so the work ran on %s."),
            device_label(remark->device).text);
    if (choice->meant)
        ADD(remark, tr("The new value would have put it on %s."), gpu_label(choice->meant).text);
    remark->fix = format_text(tr("Set it on the command line, or before the framework is imported. "
                                 "Even asking whether CUDA is available can start it."));
}

static void describe_bad_entry(struct remark *remark) {
    const struct device_choice *choice = &remark->device->card.choice;
    struct label entry = quoted(choice->bad_entry, choice->bad_length);
    remark->headline =
        format_text(tr("CUDA ignored the end of CUDA_VISIBLE_DEVICES, and saw only %s."),
                    quantity_label((double)choice->visible_count, NOUN_GPU).text);
    ADD(remark,
        choice->problem == VISIBLE_MALFORMED
            ? tr("In %s, the entry %s is malformed, or of another kind than the first.")
        : choice->problem == VISIBLE_AMBIGUOUS
            ? tr("In %s, the entry %s fits several GPUs.")
            : tr("In %s, the entry %s names no GPU of this machine."),
        value_label(choice->visible).text, entry.text);
    remark->fix = format_text(tr("Correct or remove that entry; nvidia-smi -L lists the GPUs."));
}

static void describe_uneven_load(struct remark *remark) {
    const struct device_choice *choice = &remark->device->card.choice;
    remark->site = choice->parallel_site;
    remark->headline = format_text(tr("DataParallel loads the GPUs unevenly."));
    ADD(remark, tr("cuda:%u is busy %s of the time, and cuda:%u only %s."), remark->device->index,
        percent_label(choice->busy_share, 1).text, choice->lightest_index,
        percent_label(choice->lightest_share, 1).text);
    if (remark->site.file)
        ADD(remark, tr("It is called %s, and leaves the loss and the optimizer to one GPU."),
            place_label(remark->site).text);
    remark->fix = format_text(tr("Use DistributedDataParallel, with one process for each GPU."));
}

static struct label card_label(const struct card_use *use) {
    if (use->gpu)
        return gpu_label(use->gpu);
    struct label label;
    snprintf(label.text, sizeof label.text, "GPU-%.8s", use->uuid);
    return label;
}

static void add_idle_cards(const struct placement *placement, struct remark *remark) {
    struct label list = {""};
    size_t position = 0;
    VEC_EACH (use, &placement->cards)
        if (use->is_idle)
            add_item(&list, position++, card_label(use).text);
    ADD(remark, tr("The job could see, and gave no work to: %s."), list.text);
}

static void add_crowding(const struct report *report, remark_list *remarks) {
    const struct placement *placement = &report->placement;
    const struct card_use *use = placement->most_crowded;
    struct remark *remark = begin(remarks, "ranks_share_gpu", NULL);
    struct label ranks = {""};
    size_t position = 0;
    VEC_EACH (device, &report->devices) {
        if (!device->card.choice.is_main || placement_card_of(placement, device) != use)
            continue;
        char rank[16];
        snprintf(rank, sizeof rank, "%d", device->rank);
        add_item(&ranks, position++, rank);
        remark->device = remark->device ? remark->device : device;
    }
    remark->headline = format_text(tr("%u ranks run on one card."), use->ranks);
    ADD(remark, tr("Ranks %s take turns on %s. Each one's idle time includes the others' work."),
        ranks.text, card_label(use).text);
    if (placement->crowded_cards > 1)
        ADD(remark, tr("In all, %zu cards have several ranks."), placement->crowded_cards);
    if (placement->idle_cards)
        add_idle_cards(placement, remark);
    remark->fix =
        format_text("%s", placement->idle_cards
                              ? tr("Give each rank its own GPU, as with "
                                   "torch.cuda.set_device(int(os.environ[\"LOCAL_RANK\"])).")
                              : tr("Unless that is meant, start one rank for each GPU, and check "
                                   "that each rank can see and selects its own."));
}

static void add_idleness(const struct placement *placement, remark_list *remarks) {
    struct remark *remark = begin(remarks, "visible_but_unused", NULL);
    remark->headline = format_text(tr("The job used %zu of the %zu GPUs that it could see."),
                                   placement->used_cards, placement->cards.count);
    add_idle_cards(placement, remark);
    remark->fix = format_text(tr(
        "To use them, start a process for each, as torchrun does. Otherwise ask the scheduler for "
        "fewer, or name those that you mean in CUDA_VISIBLE_DEVICES."));
}

void placement_remarks(const struct report *report, remark_list *remarks) {
    struct remark *remark =
        begin_on_first(report, remarks, "changed_after_start", has_ignored_value);
    bool explains_idle_cards = remark;
    if (remark)
        describe_late_change(remark);
    if ((remark = begin_on_first(report, remarks, "invalid_entry", has_bad_entry)))
        describe_bad_entry(remark);
    if (report->placement.most_crowded)
        add_crowding(report, remarks);
    else if (report->placement.idle_cards && !explains_idle_cards)
        add_idleness(&report->placement, remarks);
    if ((remark = begin_on_first(report, remarks, "uneven_load", is_uneven)))
        describe_uneven_load(remark);
}
