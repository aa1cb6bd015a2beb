#include "probe/checks.h"

#include "util/paths.h"
#include "util/small_file.h"
#include "util/text.h"

#include <unistd.h>

#define NVIDIA_VENDOR "0x10de"
#define DISPLAY_CLASS "0x03"

static bool exists(const char *root, const char *pattern) {
    AUTO_FREE char *path = path_first_match(root, pattern);
    return path != NULL;
}

static const char *find_container(const char *root) {
    if (getenv("KUBERNETES_SERVICE_HOST"))
        return "kubernetes";
    if (exists(root, ".singularity.d") || getenv("APPTAINER_CONTAINER"))
        return "apptainer";
    if (exists(root, "run/.containerenv"))
        return "podman";
    return exists(root, ".dockerenv") ? "docker" : NULL;
}

static int count_cards(const char *root) {
    path_list devices = {0};
    paths_add_matches(&devices, root, "sys/bus/pci/devices/*");
    int count = 0;
    char text[32];
    VEC_EACH (device, &devices)
        count += read_small_file(text, sizeof text, "%s/vendor", *device) &&
                 starts_with(text, NVIDIA_VENDOR) &&
                 read_small_file(text, sizeof text, "%s/class", *device) &&
                 starts_with(text, DISPLAY_CLASS);
    bool is_listed = devices.count > 0;
    texts_free(&devices);
    return is_listed ? count : -1;
}

void host_describe(const char *root, struct fact_list *facts) {
    const char *container = find_container(root);
    if (container)
        fact_list_add(facts, "host.container", "%s", container);
    int cards = count_cards(root);
    if (cards >= 0)
        fact_list_add(facts, "host.cards", "%d", cards);
    char text[64];
    if (read_small_file(text, sizeof text, "%s/sys/module/nvidia/version", root))
        fact_list_add(facts, "host.kernel_module", "%.*s", (int)strcspn(text, "\n"), text);
    fact_list_add(facts, "host.has_device_files", "%d", exists(root, "dev/{nvidia[0-9]*,dxg}"));
    fact_list_add(facts, "host.has_nouveau", "%d", exists(root, "sys/module/nouveau"));
    fact_list_add(facts, "host.in_slurm", "%d", getenv("SLURM_JOB_ID") != NULL);
}
