#include "check.h"
#include "render/json/writer.h"

#include <math.h>
#include <stdlib.h>

static void write_to_file(void *file, const char *text, size_t length) {
    fwrite(text, 1, length, file);
}

static void expect_document(bool indented, const char *expected) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    json_writer json = json_create(write_to_file, file, indented);
    json_open_object(json, NULL);
    json_open_array(json, "none");
    json_close(json);
    json_open_array(json, "a\"");
    json_integer(json, NULL, INT64_MIN);
    json_real(json, NULL, NAN);
    json_microseconds(json, NULL, -1005);
    json_close(json);
    json_string(json, "text", "\\/\b\f\n\r\t\x1b\x7f\xff");
    json_close(json);
    free(json);
    fclose(file);
    assert_string_equal(text, expected);
    free(text);
}

#define ESCAPED "\"\\\\/\\b\\f\\n\\r\\t\\u001B\x7f\xef\xbf\xbd\""

TEST(a_compact_document_has_no_blanks) {
    expect_document(false, "{\"none\":[],\"a\\\"\":[-9223372036854775808,null,-1.005],"
                           "\"text\":" ESCAPED "}");
}

TEST(an_indented_document_has_a_line_for_each_value) {
    expect_document(true, "{\n  \"none\": [\n\n  ],\n  \"a\\\"\": [\n    -9223372036854775808,\n"
                          "    null,\n    -1.005\n  ],\n  \"text\": " ESCAPED "\n}\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compact_document_has_no_blanks),
        cmocka_unit_test(an_indented_document_has_a_line_for_each_value),
    };
    return cmocka_run_group_tests_name("json_writer", tests, NULL, NULL);
}
