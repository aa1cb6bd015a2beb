#include "probe/frameworks.h"

#include "util/small_file.h"
#include "util/text.h"

#include <ctype.h>

#define SOURCE_BYTES_MAX (64U << 10)

static const char *read_text(const char *folder, const char *file) {
    char *text = allocate(SOURCE_BYTES_MAX);
    return read_small_file(text, SOURCE_BYTES_MAX, "%s/%s", folder, file) ? text : NULL;
}

static char *word_at(const char *text) {
    text += strspn(text, " '\"");
    char *word = copy_bytes(text, strcspn(text, " '\",)\n"));
    return word[0] && strcmp(word, "None") != 0 && strcmp(word, "False") != 0 ? word : NULL;
}

/* The value of `name = 'value'` or `name: type = 'value'`; NULL for None, False or no such line. */
static char *assigned(const char *source, const char *name) {
    for (const char *line = source; line; line = strchr(line, '\n'), line += line != NULL) {
        if (!starts_with(line, name) || !line[strlen(name)] || !strchr(" :=", line[strlen(name)]))
            continue;
        const char *sign = line + strcspn(line, "=\n");
        if (*sign == '=')
            return word_at(sign + 1);
    }
    return NULL;
}

/* Likewise for ('name', value) or 'name': value. */
static char *listed(const char *source, const char *name) {
    const char *key = strstr(source, format_text("'%s'", name));
    key = key ? key + strlen(name) + 2 : NULL;
    return key && *key ? word_at(key + 1) : NULL;
}

static char *digits_after(const char *text, const char *mark) {
    const char *found = text ? strstr(text, mark) : NULL;
    found = found ? found + strlen(mark) : "";
    return isdigit((unsigned char)*found) ? copy_bytes(found, strspn(found, "0123456789")) : NULL;
}

static const char *package_containing(const struct installation *installation, const char *part) {
    VEC_EACH (package, &installation->packages)
        if (contains(*package, part))
            return *package;
    return NULL;
}

static char *match_in_sites(const path_list *sites, const char *pattern) {
    char *found = NULL;
    VEC_EACH (site, sites)
        found = found ? found : path_first_match(*site, pattern);
    return found;
}

static bool read_torch(struct installation *torch, const path_list *sites) {
    (void)sites;
    const char *source = read_text(torch->folder, "version.py");
    if (!source || !contains(source, "\ncuda"))
        return false;
    torch->version = assigned(source, "__version__");
    torch->cuda = assigned(source, "cuda");
    torch->is_for_other_gpu = assigned(source, "hip") || assigned(source, "xpu");
    paths_add_matches(&torch->linked, torch->folder,
                      "lib/{libtorch_global_deps,libtorch_cuda,libtorch_python}.so");
    return true;
}

static bool read_paddle(struct installation *paddle, const path_list *sites) {
    const char *source = read_text(paddle->folder, "version/__init__.py");
    source = source ? source : read_text(paddle->folder, "version.py");
    if (!source || !contains(source, "\ncuda_version"))
        return false;
    paddle->version = assigned(source, "full_version");
    paddle->cuda = assigned(source, "cuda_version");
    paddle->cudnn = assigned(source, "cudnn_version");
    paddle->is_for_other_gpu =
        assigned(source, "hip_version") || package_containing(paddle, "_rocm") ||
        package_containing(paddle, "_dcu") ||
        (!paddle->cuda && match_in_sites(sites, "paddle_custom_device/*.so"));
    paths_add_matches(&paddle->linked, paddle->folder, "{base,fluid}/libpaddle.so");
    paddle->opener = paddle->linked.count ? paddle->linked.items[0] : NULL;
    return true;
}

/* Recent releases name their CUDA only among the requirements of their package. */
static void read_requirements(struct installation *tensorflow) {
    VEC_EACH (package, &tensorflow->packages) {
        const char *text = read_text(path_parent(tensorflow->folder),
                                     format_text("%s.dist-info/METADATA", *package));
        const char *cuda = digits_after(text, "nvidia-cuda-runtime-cu");
        const char *cudnn = text ? strstr(text, "nvidia-cudnn-cu") : NULL;
        tensorflow->cuda = cuda ? cuda : tensorflow->cuda;
        if (cudnn)
            tensorflow->cudnn = digits_after(copy_bytes(cudnn, strcspn(cudnn, ";\n")), "=");
    }
}

static bool read_tensorflow(struct installation *tensorflow, const path_list *sites) {
    const char *source = read_text(tensorflow->folder, "python/platform/build_info.py");
    if (!source || !contains(source, "'is_cuda_build'"))
        return false;
    tensorflow->is_for_other_gpu =
        listed(source, "is_rocm_build") || match_in_sites(sites, "tensorflow-plugins/*.so");
    if (listed(source, "is_cuda_build")) {
        tensorflow->cuda = listed(source, "cuda_version");
        tensorflow->cudnn = listed(source, "cudnn_version");
        if (!tensorflow->cuda)
            read_requirements(tensorflow);
        tensorflow->cuda = tensorflow->cuda ? tensorflow->cuda : "";
    }
    paths_add_matches(&tensorflow->linked, tensorflow->folder, "libtensorflow_framework.so.?");
    tensorflow->opener = tensorflow->linked.count ? tensorflow->linked.items[0] : NULL;
    return true;
}

/* JAX is the same everywhere, and gets CUDA from a plugin; before those, from jaxlib's own build.
 */
static bool read_jax(struct installation *jax, const path_list *sites) {
    const char *source = read_text(jax->folder, "version.py");
    if (!source)
        return false;
    jax->version = assigned(source, "_version");
    jax->opener = match_in_sites(sites, "jax_plugins/xla_cuda*/*.so");
    if (jax->opener) {
        jax->cuda = digits_after(jax->opener, "/jax_plugins/xla_cuda");
        jax->cudnn =
            digits_after(read_text(path_parent(jax->opener), "__init__.py"), "libcudnn.so.");
        VEC_PUSH(&jax->linked, format_text("%s", jax->opener));
    } else if (match_in_sites(sites, "jaxlib/cuda/*.so")) {
        jax->cuda = digits_after(package_containing(jax, "+cuda"), "+cuda");
    } else {
        jax->is_for_other_gpu = match_in_sites(sites, "jax_plugins/*{rocm,xpu,oneapi,intel}*");
        return true;
    }
    jax->cuda = jax->cuda ? jax->cuda : "";
    return true;
}

static bool read_cupy(struct installation *cupy, const path_list *sites) {
    (void)sites;
    const char *source = read_text(cupy->folder, "_version.py");
    if (!source)
        return false;
    const char *named = digits_after(package_containing(cupy, "_cuda"), "_cuda");
    cupy->version = assigned(source, "__version__");
    cupy->cuda = named ? format_text("%.2s", named) : "";
    cupy->is_for_other_gpu = package_containing(cupy, "rocm");
    return true;
}

/* JAX and TensorFlow pass over the GPU unless they can open every one. */
static const char *const NOTHING[] = {NULL};
static const char *const FOR_JAX[] = {"libcudart", "libcudnn",    "libcufft", "libcupti",
                                      "libcublas", "libcusparse", NULL};
static const char *const FOR_PADDLE[] = {"libcublas", "libcudnn", NULL};
static const char *const FOR_TENSORFLOW[] = {"libcudart", "libcublas",   "libcublasLt",
                                             "libcufft",  "libcusolver", "libcusparse",
                                             "libcudnn",  NULL};

const struct framework FRAMEWORKS[] = {
    {"torch", "torch-*", WHEELS_LAST, NOTHING, read_torch},
    {"paddle", "paddlepaddle*", WHEELS_LAST, FOR_PADDLE, read_paddle},
    {"tensorflow", "{tensorflow,tf_nightly}{,_cpu,_gpu,_cpu_aws}-*", WHEELS_IGNORED, FOR_TENSORFLOW,
     read_tensorflow},
    {"jax", "{jaxlib-,jax_cuda}*", WHEELS_FIRST, FOR_JAX, read_jax},
    {"cupy", "cupy*", WHEELS_LAST, NOTHING, read_cupy},
    {NULL, NULL, WHEELS_IGNORED, NULL, NULL},
};

bool framework_read(const char *folder, const path_list *sites, struct installation *installation) {
    const struct framework *framework = FRAMEWORKS;
    while (framework->module && strcmp(framework->module, base_name(folder)) != 0)
        framework++;
    if (!framework->module)
        return false;
    *installation = (struct installation){.framework = framework, .folder = folder};
    path_list records = {0};
    paths_add_matches(&records, path_parent(folder),
                      format_text("%s.{dist,egg}-info", framework->package_pattern));
    VEC_EACH (record, &records)
        paths_add(&installation->packages, base_name(*record), stem_length(base_name(*record)));
    if (!framework->read(installation, sites))
        return false;
    const char *package = installation->packages.count == 1 ? installation->packages.items[0] : "";
    if (!installation->version && strchr(package, '-'))
        installation->version = strchr(package, '-') + 1;
    return true;
}
