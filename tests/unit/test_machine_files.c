/* What the collector makes of mount tables, control groups and source lines. */
#include "check.h"
#include "collect/process/sync_lines.h"
#include "probe/cpu_quota.h"
#include "store/writer.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static char folder[32];

static void put(const char *name, const char *text) {
    char *path = format_text("%s/%s", folder, name);
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    free(path);
}

static mount_table mount_groups(const char *root, const char *type_and_options) {
    snprintf(folder, sizeof folder, "/tmp/gpuwhy-XXXXXX");
    assert_non_null(mkdtemp(folder));
    char *text = format_text("1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\ndamaged - line\n"
                             "2 1 0:9 %s %s/the\\040groups rw - %s\n",
                             root, folder, type_and_options);
    put("mountinfo", text);
    char *path = format_text("%s/mountinfo", folder);
    mount_table mounts = mounts_read(path);
    free(path);
    free(text);
    return mounts;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void unmount(mount_table *mounts) {
    mounts_free(mounts);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

TEST(in_v2_the_tightest_group_on_the_way_up_counts) {
    mount_table mounts = mount_groups("/", "cgroup2 cgroup2 rw");
    put("the groups/cpu.max", "800000 100000\n");
    put("the groups/pod/cpu.max", "75000 50000\n");
    put("the groups/pod/cpu.stat", "usage_usec 9\nnr_periods 10\nnr_throttled 7\n");
    put("the groups/pod/job/cpu.max", "max 100000\n");
    struct quota quota = {0};
    quota_tighten(&quota, &mounts, "0::/pod/job\n");
    assert_int_equal(quota.millicores, 1500);
    assert_int_equal(quota_throttled(&quota), 350 * MILLISECOND);
    unmount(&mounts);
}

TEST(in_v1_a_container_sees_its_own_group_at_the_mount) {
    mount_table mounts = mount_groups("/docker/ab", "cgroup cgroup rw,cpu,cpuacct");
    put("the groups/cpu.cfs_quota_us", "200000\n");
    put("the groups/cpu.cfs_period_us", "100000\n");
    struct quota quota = {0};
    quota_tighten(&quota, &mounts, "3:cpuset:/docker/ab\n2:cpu,cpuacct:/docker/abc\nnonsense\n");
    assert_int_equal(quota.millicores, 0);
    quota_tighten(&quota, &mounts, "2:cpu,cpuacct:/docker/ab\n0::/\n");
    assert_int_equal(quota.millicores, 2000);
    put("the groups/cpu.cfs_quota_us", "-1\n");
    quota = (struct quota){0};
    quota_tighten(&quota, &mounts, "2:cpu,cpuacct:/docker/ab\n");
    assert_int_equal(quota.millicores, 0);
    unmount(&mounts);
}

TEST(a_path_is_on_the_deepest_mount_above_it) {
    mount_table mounts = mount_groups("/", "nfs4 server:/data rw");
    char *inside = format_text("%s/the groups/a", folder);
    char *beside = format_text("%s/the groups2", folder);
    assert_string_equal(mounts_find(&mounts, inside)->type, "nfs4");
    assert_string_equal(mounts_find(&mounts, beside)->type, "ext4");
    free(inside);
    free(beside);
    unmount(&mounts);
}

TEST(a_device_is_not_on_the_roots_filesystem) {
    struct writer writer;
    writer_init(&writer, "job");
    struct mount root = {writer_string(&writer, "/"), writer_string(&writer, "ext4")};
    WRITER_ADD(&writer, ENTRY_MOUNT, mounts, root);
    assert_string_equal(catalog_filesystem(&writer.catalog, "/development/log"), "ext4");
    assert_null(catalog_filesystem(&writer.catalog, "/dev/null"));
    writer_free(&writer);
}

TEST(a_line_shows_whether_the_host_needs_its_result) {
    assert_int_equal(source_line_flags("    if not loss.isfinite():\n"), CALL_DECIDES);
    assert_int_equal(source_line_flags("\tkept = scores.nonzero()\n"), CALL_SHAPES);
    assert_int_equal(source_line_flags("    iffy += loss.item()\n"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_v2_the_tightest_group_on_the_way_up_counts),
        cmocka_unit_test(in_v1_a_container_sees_its_own_group_at_the_mount),
        cmocka_unit_test(a_path_is_on_the_deepest_mount_above_it),
        cmocka_unit_test(a_device_is_not_on_the_roots_filesystem),
        cmocka_unit_test(a_line_shows_whether_the_host_needs_its_result),
    };
    return cmocka_run_group_tests_name("machine files", tests, NULL, NULL);
}
