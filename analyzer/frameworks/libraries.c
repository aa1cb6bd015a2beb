#include "frameworks/libraries.h"

#include "util/memory.h"
#include "util/text.h"
#include "util/translatable.h"

/* The first row that matches decides. */
static const struct {
    const char *file;
    const char *function; /* its start */
    enum library library;
} ROWS[] = {
    {"/logging/__init__.py", "", LIBRARY_LOGGING},
    {"/loguru/", "", LIBRARY_LOGURU},
    {"/tqdm/", "", LIBRARY_TQDM},
    {"/rich/", "", LIBRARY_RICH},
    {"/core/module.py", "log", LIBRARY_LIGHTNING_VALUES},
    {"/logger_connector/result.py", "", LIBRARY_LIGHTNING_VALUES},
    {"/callbacks/progress/", "", LIBRARY_LIGHTNING_BAR},
    {"lightning", "", LIBRARY_LIGHTNING},
    {"/tensorboard", "", LIBRARY_TENSORBOARD},
    {"/wandb/", "", LIBRARY_WANDB},
    {"/mlflow/", "", LIBRARY_MLFLOW},
    {"/transformers/tokenization_", "", LIBRARY_TOKENIZER},
    {"/transformers/", "", LIBRARY_TRANSFORMERS},
    {"/PIL/ImageFile.py", "load", LIBRARY_IMAGE_DECODING},
    {"/PIL/Image.py", "open", LIBRARY_IMAGE_DECODING},
    {"/torchvision/io/", "", LIBRARY_IMAGE_DECODING},
    {"/PIL/Image.py", "resize", LIBRARY_IMAGE_TRANSFORMS},
    {"/PIL/Image.py", "rotate", LIBRARY_IMAGE_TRANSFORMS},
    {"/PIL/Image.py", "filter", LIBRARY_IMAGE_TRANSFORMS},
    {"/PIL/ImageEnhance.py", "", LIBRARY_IMAGE_TRANSFORMS},
    {"/torchvision/transforms/", "", LIBRARY_IMAGE_TRANSFORMS},
    {"/albumentations/", "", LIBRARY_IMAGE_TRANSFORMS},
    {"/torchaudio/", "", LIBRARY_AUDIO},
    {"/librosa/", "", LIBRARY_AUDIO},
};

enum library library_of(const char *file, const char *function) {
    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        if (contains(file, ROWS[i].file) && starts_with(function, ROWS[i].function))
            return ROWS[i].library;
    return LIBRARY_NONE;
}

static const char *const LOGGER_FIXES[LIBRARY_COUNT] = {
    [LIBRARY_TQDM] =
        TR_LATER("redraw the bar less often: raise mininterval, and pass refresh=False to "
                 "set_postfix and set_description. Risk: the bar lags."),
    [LIBRARY_RICH] =
        TR_LATER("redraw less often: print or refresh once every N steps. Risk: the display lags."),
    [LIBRARY_TENSORBOARD] =
        TR_LATER("write summaries, above all histograms and images, once every N steps, "
                 "with no flush() in the loop. Risk: coarser curves."),
    [LIBRARY_WANDB] = TR_LATER(
        "call wandb.log once every N steps, with all values in one call. Risk: coarser curves."),
    [LIBRARY_MLFLOW] = TR_LATER(
        "call log_metrics once every N steps, with all values in one call. Risk: coarser curves."),
    [LIBRARY_LIGHTNING] = TR_LATER("raise the Trainer's log_every_n_steps. Risk: coarser curves."),
    [LIBRARY_LIGHTNING_VALUES] = TR_LATER(
        "call self.log and self.log_dict only once every N steps: they take this time whatever "
        "log_every_n_steps is. Risk: epoch averages cover only those steps."),
    [LIBRARY_LIGHTNING_BAR] =
        TR_LATER("raise the progress bar's refresh_rate. Risk: the bar lags."),
    [LIBRARY_TRANSFORMERS] =
        TR_LATER("raise logging_steps in the TrainingArguments. Risk: coarser curves."),
};

struct library_words library_words(enum library library) {
    static const char *const LABELS[LIBRARY_COUNT] = {
        [LIBRARY_NONE] = "",
        [LIBRARY_LOGGING] = TR_LATER("Python's logging module"),
        [LIBRARY_LOGURU] = TR_LATER("loguru"),
        [LIBRARY_TQDM] = TR_LATER("tqdm"),
        [LIBRARY_RICH] = TR_LATER("rich"),
        [LIBRARY_TENSORBOARD] = TR_LATER("TensorBoard's writer"),
        [LIBRARY_WANDB] = TR_LATER("Weights & Biases"),
        [LIBRARY_MLFLOW] = TR_LATER("MLflow"),
        [LIBRARY_LIGHTNING] = TR_LATER("Lightning's loggers"),
        [LIBRARY_LIGHTNING_VALUES] = TR_LATER("Lightning's self.log"),
        [LIBRARY_LIGHTNING_BAR] = TR_LATER("Lightning's progress bar"),
        [LIBRARY_TRANSFORMERS] = TR_LATER("the Transformers trainer's logging"),
        [LIBRARY_IMAGE_DECODING] = TR_LATER("decoding images"),
        [LIBRARY_IMAGE_TRANSFORMS] = TR_LATER("transforming images"),
        [LIBRARY_AUDIO] = TR_LATER("processing audio"),
        [LIBRARY_TOKENIZER] = TR_LATER("tokenizing")};
    static const char *const ON_GPU[LIBRARY_COUNT] = {
        [LIBRARY_IMAGE_DECODING] = TR_LATER(
            ", or decode on the GPU (torchvision.io.decode_jpeg with device=\"cuda\", or DALI)"),
        [LIBRARY_IMAGE_TRANSFORMS] = TR_LATER(
            ", or transform whole batches on the GPU (torchvision.transforms.v2, Kornia or DALI)"),
        [LIBRARY_AUDIO] = TR_LATER(", or compute the features for whole batches on the GPU"),
        [LIBRARY_TOKENIZER] = ""};
    return (struct library_words){LABELS[library], LOGGER_FIXES[library], ON_GPU[library]};
}
