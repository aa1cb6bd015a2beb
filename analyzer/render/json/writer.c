#include "render/json/writer.h"

#include "text/redaction.h"
#include "util/memory.h"
#include "util/text.h"

#include <math.h>

/* An export has hundreds of millions of small pieces, and each call of `output` costs much. */
#define BUFFER_BYTES (32U << 10)

struct json_stream {
    json_output output;
    void *context;
    bool is_indented;
    bool is_empty; /* the innermost container */
    size_t depth;
    uint64_t arrays; /* a bit for each open container, the innermost lowest */
    size_t used;
    char buffer[BUFFER_BYTES];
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

static void flush(json_writer json) {
    json->output(json->context, json->buffer, json->used);
    json->used = 0;
}

static inline void put_bytes(json_writer json, const char *bytes, size_t length) {
    if (length > BUFFER_BYTES - json->used)
        flush(json);
    if (length > BUFFER_BYTES) {
        json->output(json->context, bytes, length);
        return;
    }
    memcpy(json->buffer + json->used, bytes, length);
    json->used += length;
}

static inline void put(json_writer json, const char *text) {
    put_bytes(json, text, strlen(text));
}

/* With a point before its last `decimals` digits. */
static void put_decimal(json_writer json, int64_t value, unsigned decimals) {
    char digits[32];
    char *at = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (unsigned place = 0; rest || place <= decimals; place++, rest /= 10) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (value < 0)
        *--at = '-';
    put_bytes(json, at, (size_t)(digits + sizeof digits - at));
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
        put_bytes(json, text, (size_t)(at - text));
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
    if (json->depth)
        return;
    break_line(json, 0);
    flush(json);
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
    begin_value(json, key);
    if (is_known)
        put_decimal(json, value, 0);
    else
        put(json, "null");
}

static bool is_ascii(const char *text) {
    uint8_t bits = 0;
    for (size_t i = 0, length = strlen(text); i < length; i++)
        bits |= (uint8_t)text[i];
    return bits < 0x80;
}

void json_string(json_writer json, const char *key, const char *value) {
    if (!value) {
        json_null(json, key);
        return;
    }
    begin_value(json, key);
    /* Nearly all of an export's texts are these, and copying them took half of its time. */
    if (!redaction_is_on() && is_ascii(value)) {
        put_quoted(json, value);
        return;
    }
    AUTO_FREE char *shareable = redacted(value);
    AUTO_FREE char *valid = valid_utf8(shareable);
    put_quoted(json, valid);
}

void json_microseconds(json_writer json, const char *key, int64_t ns) {
    begin_value(json, key);
    put_decimal(json, ns, 3);
}

void json_real(json_writer json, const char *key, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.5g", value);
    put_value(json, key, isfinite(value) ? digits : "null");
}
