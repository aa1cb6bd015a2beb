#include "check.h"
#include "collect/process/versions.h"
#include "util/text.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static char root[] = "/tmp/gpuwhy versions XXXXXX";

static int enter_folder(__attribute__((unused)) void **state) {
    return !mkdtemp(root) || chdir(root) != 0;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int type,
                        __attribute__((unused)) struct FTW *walk) {
    return remove(path);
}

static int remove_folder(__attribute__((unused)) void **state) {
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_folders(const char *const *paths) {
    for (; *paths; paths++)
        assert_int_equal(mkdir(*paths, 0700), 0);
}

static void expect_text(char *actual, const char *expected) {
    assert_string_equal(actual, expected);
    free(actual);
}

static char *describe(uint32_t python_minor, const char *const *mapped) {
    FILE *maps = fopen("maps", "w");
    if (!maps)
        abort();
    fputs("7f00-7f10 rw-p 00000000 00:00 0 \n7f10-7f20 rw-p 00000000 00:00 0     [stack]\n", maps);
    for (; *mapped; mapped++)
        fprintf(maps, "7f20-7f30 r-xp 00000000 08:01 42     %s/%s\n", root, *mapped);
    fclose(maps);
    return versions_describe_maps("maps", python_minor);
}

TEST(libraries_are_known_by_their_file_names) {
    expect_text(describe(12, LIST("libnccl.so.2.21.5", "libcuda.so.550.54.15 (deleted)",
                                  "libcudart-d0da41ae.so.11.0", "libcudnn.so.9", "libcudnn.so.9",
                                  "libcudnn_ops.so.8", "libc.so.6")),
                "cuda_runtime=11.0\ncudnn=9\ndriver=550.54.15\nnccl=2.21.5\npython=3.12\n");
}

TEST(a_name_without_a_real_version_gives_none) {
    expect_text(describe(0, LIST("libcuda.so.1", "libcuda.so.1.1", "libcudart.so", "libnccl.so.x")),
                "");
}

TEST(packages_come_from_the_folders_in_use) {
    make_folders(LIST("site-packages", "site-packages/torch-2.5.1+cu124.dist-info",
                      "site-packages/Pillow-9.5.0.dist-info", "site-packages/torch",
                      "site-packages/cupy_cuda12x-13.3.0.dist-info",
                      "site-packages/torchmetrics-1.0.dist-info", "site-packages/jax.dist-info",
                      "site-packages/triton-.dist-info", "site-packages/numpy-2.1.0.dist-info",
                      "dist-packages", "dist-packages/numpy-1.26.4.dist-info"));
    expect_text(describe(0, LIST("site-packages/torch/_C.so", "gone/site-packages/a.so")),
                "cupy_cuda12x=13.3.0\nnumpy=2.1.0\npillow=9.5.0\ntorch=2.5.1+cu124\n");
    expect_text(describe(0, LIST("dist-packages/a.so")), "numpy=1.26.4\n");
    expect_text(describe(0, LIST("site-packages/torch/_C.so", "dist-packages/a.so")),
                "cupy_cuda12x=13.3.0\nnumpy=1.26.4, 2.1.0\npillow=9.5.0\ntorch=2.5.1+cu124\n");
}

TEST(a_process_need_not_use_cuda_or_still_exist) {
    expect_text(versions_describe(getpid(), 0), "");
    expect_text(versions_describe(-1, 8), "python=3.8\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_are_known_by_their_file_names),
        cmocka_unit_test(a_name_without_a_real_version_gives_none),
        cmocka_unit_test(packages_come_from_the_folders_in_use),
        cmocka_unit_test(a_process_need_not_use_cuda_or_still_exist),
    };
    return cmocka_run_group_tests_name("versions", tests, enter_folder, remove_folder);
}
