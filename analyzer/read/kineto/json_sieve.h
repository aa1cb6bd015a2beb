/* Goes over JSON text ahead of the parser. yajl cannot skip, and most of a trace is members that we
 * have no use for, so this takes those out, along with blank space. It also mends what profilers
 * get wrong and yajl would reject: control characters and stray backslashes in strings,
 * trailing commas, and NaN, which becomes an empty string. Everything else is passed on for the
 * parser to judge. */
#pragma once

#include "read/limits.h"
#include "util/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* How many bytes past the end of its text the sieve may overwrite and read. */
#define SIEVE_SLACK 16U
#define KEY_SLOTS 256U

/* The keys of the members to keep, at any depth. */
struct json_keys {
    struct json_key {
        const char *name;
        uint8_t length;
        uint8_t number;
    } slots[KEY_SLOTS];
};

/* Keys are numbered by their place in `names`, from 1. */
void json_keys_init(struct json_keys *keys, const char *const *names, size_t count);

static inline size_t json_key_slot(const char *text, size_t length) {
    return length ? (length * 31 + (uint8_t)text[0] * 7U + (uint8_t)text[length - 1]) % KEY_SLOTS
                  : 0;
}

/* 0 for any other key. */
static inline int json_keys_find(const struct json_keys *keys, const char *text, size_t length) {
    for (size_t slot = json_key_slot(text, length);; slot = (slot + 1) % KEY_SLOTS) {
        const struct json_key *key = &keys->slots[slot];
        /* Keys are too short to be worth a call of memcmp. */
        size_t same = 0;
        while (key->length == length && same < length && key->name[same] == text[same])
            same++;
        if (!key->name || (key->length == length && same == length))
            return key->number;
    }
}

/* Where an object ends, in the sieve's output and in its input. */
struct sieve_mark {
    uint32_t output;
    uint32_t input;
};

struct sieved {
    VEC(char) text;
    VEC(struct sieve_mark) marks;
};

enum sieve_excess { SIEVE_WITHIN_LIMITS, SIEVE_TOO_DEEP, SIEVE_TOO_LONG };

struct json_sieve {
    const struct json_keys *keys;
    enum sieve_excess excess;
    size_t depth;
    size_t skipping_at; /* the depth of the member being left out, or 0 */
    bool is_object[NESTING_MAX + 1];
    bool expects_key;
    bool owes_comma;
    bool is_empty; /* nothing has been passed on since the last opening bracket */
};

/* Replaces `out` with what is left of the whole tokens in `text`. Returns how many bytes they took
 * up; the rest must begin the next call's text. */
size_t json_sieve_run(struct json_sieve *sieve, char *text, size_t length, struct sieved *out);
