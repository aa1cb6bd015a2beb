#include "render/json/writer.h"

#include "text/redaction.h"
#include "util/log.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_gen.h>

json_writer json_create(json_output output, void *context, bool indented) {
    yajl_gen json = yajl_gen_alloc(NULL);
    if (!json) {
        log_message("out of memory");
        exit(1);
    }
    yajl_gen_config(json, yajl_gen_print_callback, output, context);
    yajl_gen_config(json, yajl_gen_beautify, (int)indented);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    return json;
}

static void write_to_file(void *file, const char *text, size_t length) {
    fwrite(text, 1, length, file);
}

json_writer json_create_on_file(FILE *file) {
    return json_create(write_to_file, file, true);
}

void json_free(json_writer json) {
    yajl_gen_free(json);
}

static void put_text(json_writer json, const char *text) {
    if (text)
        yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

void json_open_object(json_writer json, const char *key) {
    put_text(json, key);
    yajl_gen_map_open(json);
}

void json_close_object(json_writer json) {
    yajl_gen_map_close(json);
}

void json_open_array(json_writer json, const char *key) {
    put_text(json, key);
    yajl_gen_array_open(json);
}

void json_close_array(json_writer json) {
    yajl_gen_array_close(json);
}

void json_null(json_writer json, const char *key) {
    put_text(json, key);
    yajl_gen_null(json);
}

void json_bool(json_writer json, const char *key, bool value) {
    put_text(json, key);
    yajl_gen_bool(json, value);
}

void json_integer(json_writer json, const char *key, int64_t value) {
    put_text(json, key);
    yajl_gen_integer(json, value);
}

void json_integer_if(json_writer json, const char *key, bool is_known, int64_t value) {
    if (is_known)
        json_integer(json, key, value);
    else
        json_null(json, key);
}

void json_string(json_writer json, const char *key, const char *value) {
    if (!value) {
        json_null(json, key);
        return;
    }
    put_text(json, key);
    char *shareable = redacted(value);
    char *valid = valid_utf8(shareable);
    free(shareable);
    put_text(json, valid);
    free(valid);
}

void json_microseconds(json_writer json, const char *key, int64_t ns) {
    char digits[32];
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    int length = snprintf(digits, sizeof digits, "%s%" PRIu64 ".%03" PRIu64, ns < 0 ? "-" : "",
                          size / 1000, size % 1000);
    put_text(json, key);
    yajl_gen_number(json, digits, (size_t)length);
}

void json_real(json_writer json, const char *key, double value) {
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%.5g", value);
    put_text(json, key);
    yajl_gen_number(json, digits, (size_t)length);
}
