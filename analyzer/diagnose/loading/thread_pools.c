/* Loaders whose libraries each start a pool of threads, far more than there are cores. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

static bool applies(const struct evidence *evidence) {
    const struct device_report *device = evidence->device;
    return device->loader.is_measured && is_oversubscribed(device) &&
           is_mostly_pools(&device->loader);
}

const struct diagnosis THREAD_POOLS = {
    .id = "thread_pools",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .step_after = unpredictable,
    .no_prediction =
        TR_LATER("No prediction: the threads' work cannot be told from their spinning."),
    .fix = TR_LATER(
        "give each loader one thread: torch.set_num_threads(1) and cv2.setNumThreads(0) where it "
        "starts, and OMP_NUM_THREADS=1. Risk: other CPU work that used those threads slows down."),
    .applies = applies,
    .describe = describe_oversubscription,
};
