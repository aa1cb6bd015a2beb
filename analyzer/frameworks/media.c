/* Libraries for images, video and audio. */
#include "frameworks/framework.h"

/* A loader that encodes images, to augment or cache them, is still loading. */
static const struct frame_rule FRAMES[] = {
    {"/PIL/Image.py", "save", SUGGESTS(CAUSE_LOGGING)},
    {"/torchvision/utils.py", "save_image", SUGGESTS(CAUSE_LOGGING)},
    {"/matplotlib/", NULL, SUGGESTS(CAUSE_LOGGING)},
    {0},
};

/* An image is decoded when a transform first needs it, so decoding comes first. */
static const struct named_library LIBRARIES[] = {
    {{.label = TR_LATER("decoding images"),
      .loading_fix = TR_LATER(
          "decode the images once beforehand, and store them at little more than the size that the "
          "model takes; or decode on the GPU (torchvision.io.decode_jpeg with device=\"cuda\", or "
          "DALI). Risk: the copies take space, and crops have less detail."),
      .is_avoidable = true,
      .shrinks = true},
     {{"/PIL/ImageFile.py", "load"},
      {"/PIL/Image.py", "open"},
      {"/torchvision/io/", NULL},
      {"/ultralytics/utils/patches.py", "imread"}}},
    {{.label = TR_LATER("transforming images"),
      .loading_fix =
          TR_LATER("transform whole batches on the GPU (Kornia, DALI or "
                   "torchvision.transforms.v2), and leave only the crop to the loader. Risk: it "
                   "takes GPU time, and v2 gives a whole batch the same random choices.")},
     {{"/PIL/Image.py", "resize"},
      {"/PIL/Image.py", "rotate"},
      {"/PIL/Image.py", "filter"},
      {"/PIL/ImageEnhance.py", NULL},
      {"/torchvision/transforms/", NULL},
      {"/albumentations/", NULL}}},
    {{.label = TR_LATER("processing audio"),
      .loading_fix =
          TR_LATER("decode and resample the audio once beforehand, and compute its features for "
                   "whole batches on the GPU. Risk: decoded audio takes space.")},
     {{"/torchaudio/", NULL}, {"/librosa/", NULL}}},
    {.words = {0}},
};

const struct framework FRAMEWORK_MEDIA = {
    .frames = FRAMES,
    .libraries = LIBRARIES,
    .traced_modules = "PIL,albumentations,cv2,decord,kornia,librosa",
    .public_modules = "PIL,cv2",
    .listed_packages = "opencv_python*,pillow,pillow_simd",
};
