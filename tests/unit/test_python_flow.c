#include "check.h"
#include "explain/code/python_flow.h"
#include "util/text.h"

/* From the statement whose line ends in "# here". */
static unsigned destinations(const char *source) {
    uint32_t line = 1;
    for (const char *at = source; at < strstr(source, "# here"); at++)
        line += *at == '\n';
    statement_list statements = python_statements(source);
    size_t index = statement_at(&statements, line);
    assert_true(index < statements.count);
    unsigned found = python_follow(&statements, index, NULL);
    statements_free(&statements);
    return found;
}

TEST(statements_span_brackets_and_strings) {
    statement_list statements = python_statements("a = f(1,  # one (\n"
                                                  "      2)\n"
                                                  "\n"
                                                  "b = '''x = (\n"
                                                  "y'''\n"
                                                  "  print(f'loss {a:.2f}', \"#\\\"\")\n"
                                                  "c = 'open");
    assert_int_equal(statements.count, 4);
    assert_int_equal(statement_at(&statements, 2), 0);
    assert_int_equal(statement_at(&statements, 3), statements.count);
    assert_string_equal(statements.items[1].code, "b = \"\"");
    assert_string_equal(statements.items[2].code, "print(f\"{a:.2f}\", \"\")");
    assert_string_equal(statements.items[2].first_string, "loss {a:.2f}");
    assert_int_equal(statements.items[2].first_line, 6);
    assert_int_equal(statement_opener(&statements, 2), 1);
    statements_free(&statements);
}

TEST(an_action_reaches_its_environment_under_another_name) {
    assert_true(destinations("for t in range(n):\n"
                             "    actions = policy(x).cpu().numpy()  # here\n"
                             "    clipped = np.clip(actions, low, high)\n"
                             "    seen, reward = self.envs.step(clipped)\n") &
                GOES_TO_ENVIRONMENT);
    assert_true(destinations("for t in range(n):\n"
                             "    actions = policy(x).tolist()  # here\n"
                             "    seen = [each.step(a) for each, a in zip(envs, actions)]\n") &
                GOES_TO_ENVIRONMENT);
    assert_false(destinations("for t in range(n):\n"
                              "    value = critic(x).item()  # here\n"
                              "    seen, reward = envs.step(action)\n"
                              "    scheduler.step(value)\n") &
                 GOES_TO_ENVIRONMENT);
}

TEST(a_stop_test_may_come_later_or_in_the_next_round) {
    assert_true(destinations("for t in range(n):\n"
                             "    token = logits.argmax().item()  # here\n"
                             "    if token == end:\n"
                             "        break\n") &
                GOES_TO_STOP_TEST);
    assert_true(destinations("while error > limit:\n"
                             "    error = residual.norm().item()  # here\n") &
                GOES_TO_STOP_TEST);
    assert_false(destinations("for t in range(n):\n"
                              "    value = loss.item()  # here\n"
                              "    if math.isnan(value):\n"
                              "        break\n") &
                 GOES_TO_STOP_TEST);
}

TEST(work_feeds_the_next_round) {
    assert_true(destinations("for t in range(n):\n"
                             "    loss = model(torch.from_numpy(state).cuda())\n"
                             "    state = simulate(state)  # here\n"
                             "    print(state)\n") &
                GOES_TO_GPU);
}

TEST(a_name_that_gets_another_value_is_let_go) {
    assert_int_equal(destinations("for t in range(n):\n"
                                  "    loss = model(x)\n"
                                  "    loss.backward()\n"
                                  "    loss = loss.item()  # here\n"
                                  "    print(f'{loss}')\n"),
                     GOES_TO_REPORT);
}

TEST(what_is_stored_is_followed_through_the_file) {
    assert_int_equal(destinations("class Buffer:\n"
                                  "    def draw(self):\n"
                                  "        return pick(self.priorities)\n"
                                  "    def note(self, errors):\n"
                                  "        self.priorities[0] = errors.item()  # here\n"),
                     GOES_OUT_OF_SIGHT);
    assert_int_equal(destinations("def hook(gradient):  # here\n"
                                  "    if step % 2:\n"
                                  "        return\n"
                                  "    pending[name] = gradient.max().item()\n"
                                  "for step in steps:\n"
                                  "    loss.backward()\n"
                                  "    if pending:\n"
                                  "        file.write(json.dumps(pending))\n"
                                  "        pending.clear()\n"),
                     GOES_TO_REPORT);
}

TEST(a_function_that_changes_tensors_does_more_than_report) {
    static const char *const ENDINGS[] = {
        "p.grad.mul_(size)", "p.grad /= size",   "p /= size",      "p[0] = size",
        "return p / size",   "rescale(p, size)", "assert size < 1"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        AUTO_FREE char *source = format_text("def hook(p):  # here\n"
                                             "    size = p.norm().item()\n"
                                             "    print(size)\n"
                                             "    %s\n",
                                             ENDINGS[i]);
        assert_int_not_equal(destinations(source), GOES_TO_REPORT);
    }
}

TEST(any_part_of_a_file_can_be_followed) {
    static const char WHOLE[] = "def f(a):\r\n\tfor x, y[0] in f'{a}\\'':\n\t\tif x: break\n"
                                "\t\tself.b += \\\n [(y,\n\"\"\"z\"\"\")]\n)=\nwhile = f(";
    for (size_t length = 0; length < sizeof WHOLE; length++) {
        AUTO_FREE char *source = format_text("%.*s", (int)length, WHOLE);
        statement_list statements = python_statements(source);
        for (size_t i = 0; i < statements.count; i++)
            assert_true(python_follow(&statements, i, NULL) < GOES_OUT_OF_SIGHT * 2);
        statements_free(&statements);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_span_brackets_and_strings),
        cmocka_unit_test(an_action_reaches_its_environment_under_another_name),
        cmocka_unit_test(a_stop_test_may_come_later_or_in_the_next_round),
        cmocka_unit_test(work_feeds_the_next_round),
        cmocka_unit_test(a_name_that_gets_another_value_is_let_go),
        cmocka_unit_test(what_is_stored_is_followed_through_the_file),
        cmocka_unit_test(a_function_that_changes_tensors_does_more_than_report),
        cmocka_unit_test(any_part_of_a_file_can_be_followed),
    };
    return cmocka_run_group_tests_name("python flow", tests, NULL, NULL);
}
