#include "frameworks/advice.h"

#include "util/translatable.h"
#include "util/vec.h"

static const struct framework_advice FRAMEWORKS[] = {
    {"torch", "PyTorch", TR_LATER("Its torch.version.cuda is None."),
     TR_LATER("Replace it with a CUDA build: 'pip uninstall -y torch', then 'pip install torch' "
              "with no CPU index in pip's settings or your requirements."),
     TR_LATER(
         "Replace it with a CUDA build: 'conda install -c conda-forge pytorch-gpu', after removing "
         "any cpuonly or pytorch-cpu package; or uninstall it and 'pip install torch'."),
     TR_LATER(
         "Run 'pip uninstall -y torch' until none is left (and 'conda remove pytorch', if conda "
         "has one), delete what remains of its folder, and install only the CUDA build."),
     TR_LATER("Reinstall PyTorch with the libraries that it depends on: 'pip install "
              "--force-reinstall torch', with the version and index that you used before."),
     TR_LATER("Move the model and each batch to the GPU, with model.to('cuda') and "
              "batch.to('cuda'), or choose it in your trainer's settings."),
     false, true},
    {"paddle", "PaddlePaddle", TR_LATER("Its paddle.version.cuda() is 'False'."),
     TR_LATER("Run 'pip uninstall -y paddlepaddle', and install paddlepaddle-gpu for your CUDA "
              "version. Keep plain paddlepaddle out of your requirements, or it will come back."),
     NULL,
     TR_LATER("Run 'pip uninstall -y paddlepaddle paddlepaddle-gpu', and then install only "
              "paddlepaddle-gpu. Keep plain paddlepaddle out of your requirements, or it will come "
              "back."),
     TR_LATER("Install the CUDA and cuDNN versions that this paddlepaddle-gpu was built for, and "
              "put their folder in LD_LIBRARY_PATH; or install the paddlepaddle-gpu for the CUDA "
              "that you have."),
     TR_LATER("Call paddle.set_device('gpu') before building the model, and look for "
              "a use_gpu=False or device='cpu' in your settings."),
     true, false},
    {"tensorflow", "TensorFlow", TR_LATER("Its tf.test.is_built_with_cuda() is False."),
     TR_LATER("Run 'pip uninstall -y tensorflow-cpu tensorflow', then \"pip install "
              "'tensorflow[and-cuda]'\"."),
     NULL,
     TR_LATER("Run 'pip uninstall -y tensorflow-cpu tensorflow-gpu tensorflow', and then only "
              "\"pip install 'tensorflow[and-cuda]'\"."),
     TR_LATER("Run \"pip install 'tensorflow[and-cuda]'\", which brings the CUDA libraries."),
     TR_LATER("Look for tf.device('/CPU:0') or tf.config.set_visible_devices in your code."), false,
     false},
    {"jax", "JAX", TR_LATER("No CUDA plugin is installed beside it, in jax_plugins."),
     TR_LATER("Run \"pip install -U 'jax[cuda13]'\", or 'jax[cuda12]' with a driver before release "
              "580."),
     NULL,
     TR_LATER("Uninstall jaxlib and every jax-cuda package, then run \"pip install -U "
              "'jax[cuda13]'\", or 'jax[cuda12]' with a driver before release 580."),
     TR_LATER("Run \"pip install -U 'jax[cuda13]'\" or 'jax[cuda12]', to match the plugin, which "
              "brings the CUDA libraries."),
     TR_LATER("Look for jax.default_device, jax.device_put or the jax_platforms setting "
              "choosing the CPU in your code."),
     false, false},
    {"cupy", "CuPy", NULL, NULL, NULL, NULL, NULL, NULL, false, false},
};

const struct framework_advice *framework_advice(const char *module) {
    static const struct framework_advice OTHER = {0};
    for (size_t i = 0; module && i < COUNT_OF(FRAMEWORKS); i++)
        if (strcmp(FRAMEWORKS[i].module, module) == 0)
            return &FRAMEWORKS[i];
    return &OTHER;
}
