/* Images that the loop encodes itself. They may be its results, so none can be left out. */
#include "diagnose/idle/host_time_words.h"

static bool applies(const struct evidence *evidence) {
    int64_t saving =
        time_under(&evidence->idle->stacks,
                   SIGNS({"PIL/Image.py", "save"}, {"torchvision/utils.py", "save_image"}));
    return saving * 2 > evidence->idle->ns;
}

const struct diagnosis SAVING_IMAGES = {
    .id = "saving_images",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .label = TR_LATER("saving images"),
    .headline = TR_LATER("It waits while the job encodes and saves images."),
    .fix = TR_LATER("save the images in a pool of threads, or with less compression, such as "
                    "compress_level=1 for Pillow's PNG. Risk: threads need free cores, and less "
                    "compression takes space."),
    .applies = applies,
    .step_after = unpredictable,
    .describe = describe_bound,
};
