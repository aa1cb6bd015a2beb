#include "render/json/writer.h"

#include "text/redaction.h"
#include "util/memory.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>

struct json_stream {
    json_output output;
    void *context;
    bool is_indented;
    bool is_empty; /* the innermost container */
    size_t depth;
    uint64_t arrays; /* a bit for each open container, the innermost lowest */
};

json_writer json_create(json_output output, void *context, bool indented) {
    struct json_stream stream = {output, context, .is_indented = indented, .is_empty = true};
    return copy_bytes(&stream, sizeof stream);
}

static void write_to_file(void *file, const char *text, size_t length) {
    fwrite(text, 1, length, file);
}

json_writer json_open_document(FILE *file, int schema) {
    json_writer json = json_create(write_to_file, file, true);
    json_open_object(json, NULL);
    json_integer(json, "schema", schema);
    return json;
}

static void put(json_writer json, const char *text) {
    json->output(json->context, text, strlen(text));
}

static void break_line(json_writer json, size_t depth) {
    if (json->is_indented)
        put(json, "\n");
    for (size_t level = 0; json->is_indented && level < depth; level++)
        put(json, "  ");
}

static void put_quoted(json_writer json, const char *text) {
    static const char NAMED[] = "\"\\\b\f\n\r\t";
    static const char *const ESCAPES[] = {"\\\"", "\\\\", "\\b", "\\f", "\\n", "\\r", "\\t"};
    put(json, "\"");
    for (const char *at = text;; text = ++at) {
        while ((uint8_t)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        json->output(json->context, text, (size_t)(at - text));
        if (!*at)
            break;
        char code[sizeof "\\u0000"];
        snprintf(code, sizeof code, "\\u%04X", (uint8_t)*at);
        const char *named = strchr(NAMED, *at);
        put(json, named ? ESCAPES[named - NAMED] : code);
    }
    put(json, "\"");
}

static void begin_value(json_writer json, const char *key) {
    if (!json->is_empty)
        put(json, ",");
    if (json->depth)
        break_line(json, json->depth);
    if (key) {
        put_quoted(json, key);
        put(json, json->is_indented ? ": " : ":");
    }
    json->is_empty = false;
}

static void put_value(json_writer json, const char *key, const char *text) {
    begin_value(json, key);
    put(json, text);
}

static void open_container(json_writer json, const char *key, const char *bracket) {
    put_value(json, key, bracket);
    json->depth++;
    json->arrays = json->arrays << 1 | (*bracket == '[');
    json->is_empty = true;
}

void json_close(json_writer json) {
    if (json->is_empty)
        break_line(json, 0);
    break_line(json, --json->depth);
    put(json, json->arrays & 1 ? "]" : "}");
    json->arrays >>= 1;
    json->is_empty = false;
    if (!json->depth)
        break_line(json, 0);
}

void json_open_object(json_writer json, const char *key) {
    open_container(json, key, "{");
}

void json_open_array(json_writer json, const char *key) {
    open_container(json, key, "[");
}

void json_null(json_writer json, const char *key) {
    put_value(json, key, "null");
}

void json_bool(json_writer json, const char *key, bool value) {
    put_value(json, key, value ? "true" : "false");
}

void json_integer(json_writer json, const char *key, int64_t value) {
    json_integer_if(json, key, true, value);
}

void json_integer_if(json_writer json, const char *key, bool is_known, int64_t value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    put_value(json, key, is_known ? digits : "null");
}

void json_string(json_writer json, const char *key, const char *value) {
    if (!value) {
        json_null(json, key);
        return;
    }
    AUTO_FREE char *shareable = redacted(value);
    AUTO_FREE char *valid = valid_utf8(shareable);
    begin_value(json, key);
    put_quoted(json, valid);
}

void json_microseconds(json_writer json, const char *key, int64_t ns) {
    char digits[32];
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    snprintf(digits, sizeof digits, "%s%" PRIu64 ".%03" PRIu64, ns < 0 ? "-" : "", size / 1000,
             size % 1000);
    put_value(json, key, digits);
}

void json_real(json_writer json, const char *key, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.5g", value);
    put_value(json, key, isfinite(value) ? digits : "null");
}
