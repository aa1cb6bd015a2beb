#include "check.h"
#include "model/host_gpus.h"
#include "probe/visible_devices.h"

static struct gpu alike[] = {{.index = 0, .name = "A100", .uuid = "GPU-aa11"},
                             {.index = 1, .name = "A100", .uuid = "GPU-aa22"},
                             {.index = 2, .name = "A100", .uuid = "GPU-bb33"}};
static struct gpu unlike[] = {{.index = 0, .name = "T400", .uuid = "GPU-aa11"},
                              {.index = 1, .name = "H100", .uuid = "GPU-aa22"}};
static struct gpu divided[] = {
    {.index = 0, .name = "A100", .uuid = "GPU-aa11", .is_divided = true},
    {.index = 0, .uuid = "MIG-cc11", .is_instance = true, .gpu_instance = 7},
    {.index = 0, .uuid = "MIG-cc22", .is_instance = true, .instance_index = 1, .gpu_instance = 8},
    {.index = 1, .name = "A100", .uuid = "GPU-aa22"}};

#define LIST(array) (&(gpu_list){array, COUNT_OF(array), 0})

/* `places` has a digit for each ordinal. */
static struct visible_devices expect(const gpu_list *gpus, const char *value, const char *places,
                                     enum visible_problem problem) {
    struct visible_devices visible = visible_devices_resolve(value, NULL, gpus);
    char found[VISIBLE_DEVICES_MAX + 1] = "";
    for (size_t i = 0; i < visible.count; i++)
        found[i] = (char)('0' + visible.gpus[i]);
    assert_string_equal(found, places);
    assert_int_equal(visible.problem, problem);
    return visible;
}

TEST(indexes_and_prefixes_choose_and_order) {
    expect(LIST(alike), NULL, "012", VISIBLE_FINE);
    expect(LIST(alike), "2,0", "20", VISIBLE_FINE);
    expect(LIST(alike), "2, 1gpu,", "21", VISIBLE_FINE);
    expect(LIST(alike), "1\nNEXT=2,0", "1", VISIBLE_FINE);
    expect(LIST(alike), "GPU-b,GPU-aa1", "20", VISIBLE_FINE);
}

TEST(a_bad_entry_ends_the_list_and_is_named) {
    struct visible_devices visible = expect(LIST(alike), "2,17,0", "2", VISIBLE_NO_SUCH_INDEX);
    assert_int_equal(visible.bad_length, 2);
    assert_string_equal(visible.bad_entry, "17,0");
    expect(LIST(alike), "", "", VISIBLE_EMPTY);
    expect(LIST(alike), "0,-1,1", "0", VISIBLE_MALFORMED);
    expect(LIST(alike), "0,,1", "0", VISIBLE_MALFORMED);
    expect(LIST(alike), "all", "", VISIBLE_MALFORMED);
    expect(LIST(alike), "0,GPU-b", "0", VISIBLE_MALFORMED);
    expect(LIST(alike), "99999999999999999999999", "", VISIBLE_NO_SUCH_INDEX);
    expect(LIST(alike), "GPU-b,GPU-aa", "2", VISIBLE_AMBIGUOUS);
    expect(LIST(alike), "GPU-aa111", "", VISIBLE_NO_SUCH_UUID);
    expect(LIST(alike), "0,1,0", "", VISIBLE_REPEATED);
    expect(&(gpu_list){0}, "0", "", VISIBLE_NO_SUCH_INDEX);
}

TEST(unlike_cards_have_a_known_order_only_by_bus_or_uuid) {
    assert_false(visible_devices_resolve("0", NULL, LIST(alike)).is_guess);
    assert_true(visible_devices_resolve("0", NULL, LIST(unlike)).is_guess);
    assert_true(visible_devices_resolve("0", "FASTEST_FIRST", LIST(unlike)).is_guess);
    assert_false(visible_devices_resolve("0", "PCI_BUS_ID\n", LIST(unlike)).is_guess);
    assert_false(visible_devices_resolve("GPU-aa2", NULL, LIST(unlike)).is_guess);
}

TEST(mig_instances_have_two_kinds_of_name) {
    assert_false(expect(LIST(divided), "MIG-cc2", "2", VISIBLE_FINE).is_guess);
    expect(LIST(divided), "MIG-GPU-aa11/8/0", "2", VISIBLE_FINE);
    expect(LIST(divided), "MIG-GPU-aa22/8/0", "", VISIBLE_NO_SUCH_UUID);
    expect(LIST(divided), "1", "3", VISIBLE_FINE);
    assert_true(expect(LIST(divided), NULL, "1", VISIBLE_FINE).is_guess);
}

TEST(a_hosts_cards_come_back_from_its_facts) {
    struct catalog catalog;
    catalog_init(&catalog);
    assert_int_equal(host_gpus_status(&catalog), -1);
    VEC_PUSH(&catalog.strings, host_gpus_as_facts(LIST(divided), 0));
    VEC_PUSH(&catalog.facts, (struct facts){.lines = 1});
    gpu_list gpus = host_gpus_of(&catalog);
    assert_int_equal(gpus.count, COUNT_OF(divided));
    assert_string_equal(gpus.items[3].name, "A100");
    assert_int_equal(gpus.items[2].instance_index, 1);
    expect(&gpus, "MIG-GPU-aa11/8/0", "2", VISIBLE_FINE);
    assert_int_equal(host_gpus_status(&catalog), 0);
    VEC_FREE(&gpus);
    catalog_free(&catalog);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indexes_and_prefixes_choose_and_order),
        cmocka_unit_test(a_bad_entry_ends_the_list_and_is_named),
        cmocka_unit_test(unlike_cards_have_a_known_order_only_by_bus_or_uuid),
        cmocka_unit_test(mig_instances_have_two_kinds_of_name),
        cmocka_unit_test(a_hosts_cards_come_back_from_its_facts),
    };
    return cmocka_run_group_tests_name("visible devices", tests, NULL, NULL);
}
