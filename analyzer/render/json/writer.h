/* Writes JSON as it goes. Any bytes are safe in a string, and numbers keep every digit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json_stream *json_writer;
typedef void (*json_output)(void *context, const char *text, size_t length);

/* The caller frees what these two return. The output is whole once its outermost container has been
 * closed. */
json_writer json_create(json_output output, void *context, bool indented);
json_writer json_open_document(FILE *file, int schema); /* indented, with its object open */

/* In all of these, `key` is NULL for an element of an array or the top-level value. */
void json_open_object(json_writer json, const char *key);
void json_open_array(json_writer json, const char *key);
void json_close(json_writer json);
void json_null(json_writer json, const char *key);
void json_bool(json_writer json, const char *key, bool value);
void json_integer(json_writer json, const char *key, int64_t value);

/* Null unless it is known. */
void json_integer_if(json_writer json, const char *key, bool is_known, int64_t value);

/* To five significant digits; null if it is not finite. */
void json_real(json_writer json, const char *key, double value);

/* NULL gives null. */
void json_string(json_writer json, const char *key, const char *value);

/* Writes nanoseconds as microseconds, exactly. */
void json_microseconds(json_writer json, const char *key, int64_t ns);

static inline void json_leave(json_writer *json) {
    json_close(*json);
}

/* These open a container that is closed when the block is left. */
#define JSON_OBJECT(json, key) JSON_SCOPE(__LINE__) = (json_open_object(json, key), json)
#define JSON_ARRAY(json, key) JSON_SCOPE(__LINE__) = (json_open_array(json, key), json)
#define JSON_SCOPE(line) JSON_SCOPE_NAMED(line)
#define JSON_SCOPE_NAMED(line) __attribute__((cleanup(json_leave), unused)) json_writer scope_##line
