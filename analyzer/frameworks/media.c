/* Libraries for images, video and audio. */
#include "frameworks/framework.h"

static const struct named_library LIBRARIES[] = {
    {{.label = TR_LATER("decoding images"),
      .on_gpu = TR_LATER(
          ", or decode on the GPU (torchvision.io.decode_jpeg with device=\"cuda\", or DALI)")},
     {{"/PIL/ImageFile.py", "load"}, {"/PIL/Image.py", "open"}, {"/torchvision/io/", NULL}}},
    {{.label = TR_LATER("transforming images"),
      .on_gpu = TR_LATER(
          ", or transform whole batches on the GPU (torchvision.transforms.v2, Kornia or DALI)")},
     {{"/PIL/Image.py", "resize"},
      {"/PIL/Image.py", "rotate"},
      {"/PIL/Image.py", "filter"},
      {"/PIL/ImageEnhance.py", NULL},
      {"/torchvision/transforms/", NULL},
      {"/albumentations/", NULL}}},
    {{.label = TR_LATER("processing audio"),
      .on_gpu = TR_LATER(", or compute the features for whole batches on the GPU")},
     {{"/torchaudio/", NULL}, {"/librosa/", NULL}}},
    {.words = {0}},
};

const struct framework FRAMEWORK_MEDIA = {
    .libraries = LIBRARIES,
    .traced_modules = "PIL,albumentations,cv2,decord,kornia,librosa",
    .public_modules = "PIL,cv2",
    .listed_packages = "opencv_python*,pillow,pillow_simd",
};
