#include "explain/code/libraries.h"

#include "util/memory.h"
#include "util/text.h"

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
