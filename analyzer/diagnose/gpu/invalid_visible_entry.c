/* An entry of CUDA_VISIBLE_DEVICES that ends the list early. */
#include "diagnose/gpu/placement_words.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->card.choice.problem;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_ranks(evidence, finding);
    const struct device_choice *choice = &evidence->device->card.choice;
    struct label entry = quoted(choice->bad_entry, choice->bad_length);
    SET_HEADLINE(finding, tr("CUDA ignored the end of CUDA_VISIBLE_DEVICES, and saw only %s."),
                 quantity_label((double)choice->visible_count, NOUN_GPU).text);
    SAY(finding,
        choice->problem == VISIBLE_MALFORMED
            ? tr("In %s, the entry %s is malformed, or of another kind than the first.")
        : choice->problem == VISIBLE_AMBIGUOUS
            ? tr("In %s, the entry %s fits several GPUs.")
            : tr("In %s, the entry %s names no GPU of this machine."),
        value_label(choice->visible).text, entry.text);
    SET_FIX(finding, tr("Correct or remove that entry; nvidia-smi -L lists the GPUs."));
}

const struct diagnosis INVALID_VISIBLE_ENTRY = {
    .id = "invalid_visible_entry",
    .scope = SCOPE_GPU,
    .topic = "placement",
    .detail = "invalid_entry",
    .applies = applies,
    .describe = describe,
};
