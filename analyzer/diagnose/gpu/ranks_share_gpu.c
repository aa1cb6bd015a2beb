/* Several ranks whose main card is the same. */
#include "diagnose/gpu/placement_words.h"

static bool applies(const struct evidence *evidence) {
    return evidence->report->placement.most_crowded;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct placement *placement = &evidence->report->placement;
    const struct card_use *use = placement->most_crowded;
    struct label ranks = {""};
    size_t position = 0;
    VEC_EACH (device, &evidence->report->devices) {
        if (!device->card.choice.is_main || placement_card_of(placement, device) != use)
            continue;
        char rank[16];
        snprintf(rank, sizeof rank, "%d", device->rank);
        add_item(&ranks, position++, rank);
        finding->device = finding->device ? finding->device : device;
    }
    SET_HEADLINE(finding, tr("%u ranks run on one card."), use->ranks);
    SAY(finding, tr("Ranks %s take turns on %s. Each one's idle time includes the others' work."),
        ranks.text, card_label(use).text);
    if (placement->crowded_cards > 1)
        SAY(finding, tr("In all, %zu cards have several ranks."), placement->crowded_cards);
    if (placement->idle_cards)
        add_idle_cards(placement, finding);
    SET_FIX(finding, "%s",
            placement->idle_cards ? tr("Give each rank its own GPU, as with "
                                       "torch.cuda.set_device(int(os.environ[\"LOCAL_RANK\"])).")
                                  : tr("Unless that is meant, start one rank for each GPU, and "
                                       "check that each rank can see and selects its own."));
}

const struct diagnosis RANKS_SHARE_GPU = {
    .id = "ranks_share_gpu",
    .scope = SCOPE_JOB,
    .topic = "placement",
    .detail = "ranks_share_gpu",
    .applies = applies,
    .describe = describe,
};
