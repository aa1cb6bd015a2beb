/* CUDA_VISIBLE_DEVICES hides every GPU. */
#include "diagnose/diagnosis.h"

#include <ctype.h>

static bool applies(const struct evidence *evidence) {
    const struct survey *survey = evidence->survey;
    if (!survey->visible || survey->driver.state == DRIVER_READY)
        return false;
    return survey->driver.unhidden_gpus > 0 || !survey->visible[0] || survey->visible[0] == '-';
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct survey *survey = evidence->survey;
    const char *value = survey->visible;
    int gpus = survey->driver.unhidden_gpus;
    finding->headline =
        value[0]
            ? format_text(tr("CUDA_VISIBLE_DEVICES is '%.200s', which hides every GPU."), value)
            : format_text(tr("CUDA_VISIBLE_DEVICES is empty, which hides every GPU."));
    if (gpus == 1)
        SAY(finding, tr("Without it, the driver offers one GPU, numbered 0."));
    else if (gpus > 1)
        SAY(finding, tr("Without it, the driver offers %d GPUs, numbered 0 to %d."), gpus,
            gpus - 1);
    if (isdigit((unsigned char)value[0]) && gpus > 0 && strtol(value, NULL, 10) >= gpus)
        SAY(finding, tr("The list ends at the first entry that names no GPU. Slurm and containers "
                        "number the GPUs that they grant from 0."));
    else if (value[0] && value[0] != '-')
        SAY(finding,
            tr("It must list indexes or UUIDs, each once, with only commas between them."));
    SET_FIX(finding, tr("Unset CUDA_VISIBLE_DEVICES, or set it to a GPU that exists, such as 0."));
    if (!evidence->check || !evidence->check->visible_site.file)
        return;
    finding->site = evidence->check->visible_site;
    SAY(finding, tr("The job sets it itself, at %s."), site_label(finding->site).text);
    SET_FIX(finding, tr("Remove that setting, or make it a GPU that exists, such as 0."));
}

const struct diagnosis HIDDEN_GPUS = {
    .id = "hidden_gpus",
    .scope = SCOPE_MACHINE,
    .brief = TR_LATER("CUDA_VISIBLE_DEVICES hides every GPU."),
    .detail = "hidden_by_env",
    .blocks = BLOCKS_DEVICES,
    .applies = applies,
    .describe = describe,
};
