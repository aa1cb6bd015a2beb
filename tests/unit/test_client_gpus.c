/* Ways of numbering devices, and orders of arrival, that the simulated CUPTI does not have. */
#include "check.h"
#include "collect/process/client_gpus.h"
#include "util/text.h"

static int set_up(void **state) {
    struct client *client = *state = allocate(sizeof *client);
    client->shared = allocate(sizeof *client->shared);
    client->job = allocate(sizeof *client->job);
    writer_init(&client->job->writer, "job");
    client->process =
        WRITER_ADD(&client->job->writer, ENTRY_PROCESS, processes, (struct process){0});
    return 0;
}

static int tear_down(void **state) {
    struct client *client = *state;
    client_gpus_leave(client);
    VEC_FREE(&client->job->departures);
    VEC_FREE(&client->job->gpu_users);
    writer_free(&client->job->writer);
    map_free(&client->job->devices);
    map_free(&client->devices);
    free(client->job);
    free(client->shared);
    free(client);
    return 0;
}

/* A card is known by the first byte of its UUID. CUPTI's ids here are their places on the bus. */
static void describe_cards(struct client *client) {
    for (uint8_t id = 0; id < 4; id++)
        client_gpus_describe(client, &(struct record_device){.id = id, .uuid = {0xa0 + id}});
}

static void list(struct client *client, const char *cards) {
    for (size_t i = 0; cards[i]; i++)
        client->shared->gpu_uuids[i][0] = (uint8_t)cards[i];
    client->shared->gpu_count = (uint32_t)strlen(cards);
    client_gpus_update(client);
}

static void expect(struct client *client, uint32_t id, uint32_t ordinal, const char *uuid) {
    const struct catalog *catalog = &client->job->writer.catalog;
    uint32_t device = client_gpus_device(client, id);
    assert_int_equal(catalog->devices.items[device].index, ordinal);
    assert_true(starts_with(catalog_text(catalog, catalog->devices.items[device].uuid), uuid));
}

TEST(work_may_come_before_all_else) {
    uint32_t device = client_gpus_device(*state, 3);
    describe_cards(*state);
    expect(*state, 3, 3, "GPU-a3");
    list(*state, "\xa3\xa1");
    expect(*state, 3, 0, "GPU-a3");
    assert_int_equal(client_gpus_device(*state, 3), device);
}

TEST(work_said_to_be_on_a_hidden_card_has_an_ordinal) {
    list(*state, "\xa3\xa2");
    describe_cards(*state);
    expect(*state, 0, 0, "GPU-a3");
    expect(*state, 1, 1, "GPU-a2");
}

TEST(with_one_visible_card_any_id_is_that) {
    list(*state, "\xa2");
    expect(*state, 7, 0, "GPU-a2");
}

TEST(a_corrupt_count_is_ignored) {
    struct client *client = *state;
    client->shared->gpu_count = UINT32_MAX;
    describe_cards(client);
    expect(client, 2, 2, "GPU-a2");
}

/* The meter's thread may be ending, with the loader's last message in hand, as the test does. */
const char *__lsan_default_suppressions(void);  // NOLINT(*-reserved-identifier,cert-dcl*)
const char *__lsan_default_suppressions(void) { // NOLINT(*-reserved-identifier,cert-dcl*)
    return "leak:_dlerror_run";
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(work_may_come_before_all_else, set_up, tear_down),
        cmocka_unit_test_setup_teardown(work_said_to_be_on_a_hidden_card_has_an_ordinal, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(with_one_visible_card_any_id_is_that, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_corrupt_count_is_ignored, set_up, tear_down),
    };
    return cmocka_run_group_tests_name("client GPUs", tests, NULL, NULL);
}
