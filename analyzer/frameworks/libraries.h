/* The libraries that a report names, because the advice on them differs. */
#pragma once

enum library {
    LIBRARY_NONE,
    LIBRARY_LOGGING,
    LIBRARY_LOGURU,
    LIBRARY_TQDM,
    LIBRARY_RICH,
    LIBRARY_TENSORBOARD,
    LIBRARY_WANDB,
    LIBRARY_MLFLOW,
    LIBRARY_LIGHTNING,
    LIBRARY_LIGHTNING_VALUES,
    LIBRARY_LIGHTNING_BAR,
    LIBRARY_TRANSFORMERS,
    /* Steps of loading. */
    LIBRARY_IMAGE_DECODING,
    LIBRARY_IMAGE_TRANSFORMS,
    LIBRARY_AUDIO,
    LIBRARY_TOKENIZER,
    LIBRARY_COUNT,
};

/* For a frame in an installed package or the standard library. */
enum library library_of(const char *file, const char *function);

/* In English, to be translated where they are used. The last two may be NULL. */
struct library_words {
    const char *label;       /* "tqdm", "decoding images" */
    const char *logging_fix; /* how to have it log less */
    const char *on_gpu;      /* a clause on how to move its work there */
};

struct library_words library_words(enum library library);
