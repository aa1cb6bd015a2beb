/* Transformers, and Hugging Face's other packages. */
#include "frameworks/framework.h"

static const struct frame_rule FRAMES[] = {
    {"/transformers/trainer.py", "log", WRAPS(CAUSE_LOGGING)},
    {"/transformers/trainer_callback.py", "on_log", WRAPS(CAUSE_LOGGING)},
    {"/transformers/trainer.py", "_save_checkpoint", WRAPS(CAUSE_CHECKPOINT)},
    {"/transformers/", "save_pretrained", SERVES(CAUSE_CHECKPOINT)},
    {"/safetensors/", "save_file", SERVES(CAUSE_CHECKPOINT)},
    {0},
};

static const struct named_library LIBRARIES[] = {
    {{.label = TR_LATER("tokenizing"), .on_gpu = ""}, {{"/transformers/tokenization_", NULL}}},
    {{.label = TR_LATER("the Transformers trainer's logging"),
      .logging_fix =
          TR_LATER("raise logging_steps in the TrainingArguments. Risk: coarser curves.")},
     {{"/transformers/", NULL}}},
    {.words = {0}},
};

const struct framework FRAMEWORK_TRANSFORMERS = {
    .frames = FRAMES,
    .libraries = LIBRARIES,
    .traced_modules =
        "accelerate,diffusers,huggingface_hub,peft,safetensors,timm,tokenizers,transformers,trl",
    .public_modules = "transformers,accelerate,datasets,diffusers,peft,timm",
    .listed_packages = "accelerate,datasets,transformers",
};
