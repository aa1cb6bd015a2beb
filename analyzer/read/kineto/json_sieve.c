#include "read/kineto/json_sieve.h"

#include <ctype.h>
#include <strings.h>

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

void json_keys_init(struct json_keys *keys, const char *const *names, size_t count) {
    *keys = (struct json_keys){0};
    for (size_t number = 1; number < count; number++) {
        size_t length = strlen(names[number]);
        size_t slot = json_key_slot(names[number], length);
        while (keys->slots[slot].name)
            slot = (slot + 1) % KEY_SLOTS;
        keys->slots[slot] = (struct json_key){names[number], (uint8_t)length, (uint8_t)number};
    }
}

/* Sets the top bit of the first byte that is below `limit`, and perhaps of later ones. */
static uint64_t bytes_below(uint64_t word, uint8_t limit) {
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

/* The next quote, backslash or control character, looked for eight bytes at a time. */
static inline const char *find_special(const char *at) {
    for (;; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        uint64_t found = bytes_below(word ^ EACH_BYTE('"'), 1) |
                         bytes_below(word ^ EACH_BYTE('\\'), 1) | bytes_below(word, ' ');
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
}

/* Returns the closing quote, or if the string is unfinished something from `end` on. */
static inline const char *find_string_end(const char *at, const char *end, bool *is_plain) {
    for (at = find_special(at); *at != '"' && at < end; at = find_special(at)) {
        *is_plain = false;
        at += *at == '\\' ? 2 : 1;
    }
    return at;
}

static bool is_escape(const char *at) {
    if (at[1] != 'u')
        return at[1] && strchr("\"\\/bfnrt", at[1]);
    for (int i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)at[i]))
            return false;
    return true;
}

static char *copy_mended(char *to, const char *at, const char *end) {
    for (; at < end; at++) {
        *to++ = (char)MAX((unsigned char)*at, ' ');
        if (*at == '\\')
            *to++ = is_escape(at) ? *++at : '\\';
    }
    return to;
}

/* Most tokens are short, and a copy of fixed size is much the quicker. */
static char *copy_token(char *to, const char *at, size_t length) {
    if (length <= SIEVE_SLACK)
        memcpy(to, at, SIEVE_SLACK);
    else
        memcpy(to, at, length);
    return to + length;
}

static char *begin_token(struct json_sieve *sieve, char *to) {
    *to = ',';
    to += sieve->owes_comma && !sieve->is_empty;
    sieve->owes_comma = sieve->is_empty = sieve->expects_key = false;
    return to;
}

/* One call's place in its input and output. */
struct pass {
    const char *at;
    const char *end;
    char *to;
};

/* Each of these returns false if the pass must stop short of its token. */

static bool enter(struct json_sieve *sieve) {
    if (sieve->depth == NESTING_MAX) {
        sieve->excess = SIEVE_TOO_DEEP;
        return false;
    }
    sieve->depth++;
    return true;
}

static bool is_within_length(struct json_sieve *sieve, const char *start, const char *end) {
    if ((size_t)(end - start) > STRING_BYTES_MAX)
        sieve->excess = SIEVE_TOO_LONG;
    return !sieve->excess;
}

/* Stops at the comma or bracket that ends the member. */
static bool skip_member(struct json_sieve *sieve, struct pass *pass) {
    static const bool MATTERS[256] = {
        ['"'] = true, [','] = true, ['['] = true, [']'] = true, ['{'] = true, ['}'] = true};
    for (;; pass->at++) {
        while (!MATTERS[(uint8_t)*pass->at])
            pass->at++;
        if (*pass->at == '"') {
            bool is_plain = true;
            const char *last = find_string_end(pass->at + 1, pass->end, &is_plain);
            if (!is_within_length(sieve, pass->at + 1, last) || last >= pass->end)
                return false;
            pass->at = last;
        } else if (*pass->at == '[' || *pass->at == '{') {
            if (!enter(sieve))
                return false;
        } else if (sieve->depth == sieve->skipping_at) {
            sieve->skipping_at = 0;
            return true;
        } else {
            sieve->depth -= *pass->at != ',';
        }
    }
}

static bool pass_string(struct json_sieve *sieve, struct pass *pass) {
    bool is_plain = true;
    const char *start = pass->at;
    const char *last = find_string_end(start + 1, pass->end, &is_plain);
    if (!is_within_length(sieve, start + 1, last) || last >= pass->end)
        return false;
    pass->at = last + 1;
    size_t length = (size_t)(pass->at - start);
    if (sieve->expects_key && is_plain && !json_keys_find(sieve->keys, start + 1, length - 2)) {
        sieve->skipping_at = sieve->depth;
        return skip_member(sieve, pass);
    }
    pass->to = begin_token(sieve, pass->to);
    pass->to =
        is_plain ? copy_token(pass->to, start, length) : copy_mended(pass->to, start, pass->at);
    return true;
}

static bool is_not_finite(const char *word, size_t length) {
    size_t sign = *word == '-';
    return (uint8_t)word[sign] > '9' &&
           ((length == sign + 3 &&
             (!strncasecmp(word + sign, "nan", 3) || !strncasecmp(word + sign, "inf", 3))) ||
            (length == sign + 8 && !strncmp(word + sign, "Infinity", 8)));
}

/* A number, a literal, or rubbish. The space keeps two of them apart. */
static bool pass_word(struct json_sieve *sieve, struct pass *pass) {
    static const bool ENDS_WORD[256] = {
        [0] = true,   ['\t'] = true, ['\n'] = true, ['\r'] = true, [' '] = true, ['"'] = true,
        [','] = true, [':'] = true,  ['['] = true,  [']'] = true,  ['{'] = true, ['}'] = true};
    const char *after = pass->at + 1;
    while (!ENDS_WORD[(uint8_t)*after])
        after++;
    if (!is_within_length(sieve, pass->at, after) || after >= pass->end)
        return false;
    size_t length = (size_t)(after - pass->at);
    pass->to = begin_token(sieve, pass->to);
    pass->to = is_not_finite(pass->at, length) ? stpcpy(pass->to, "\"\"")
                                               : copy_token(pass->to, pass->at, length);
    *pass->to = ' ';
    pass->to += (uint8_t)*after <= ' ';
    pass->at = after;
    return true;
}

static bool pass_opening(struct json_sieve *sieve, struct pass *pass) {
    if (!enter(sieve))
        return false;
    pass->to = begin_token(sieve, pass->to);
    sieve->is_empty = true;
    sieve->expects_key = sieve->is_object[sieve->depth] = *pass->at == '{';
    *pass->to++ = *pass->at++;
    return true;
}

size_t json_sieve_run(struct json_sieve *state, char *text, size_t length, struct sieved *out) {
    /* A local copy stays in registers: stores through `to` could otherwise be to any of it. */
    struct json_sieve sieve = *state;
    /* Every scan stops at a quote, so none need watch for the end. */
    memset(text + length, '"', SIEVE_SLACK);
    VEC_RESERVE(&out->text, 2 * length + 2 * SIEVE_SLACK);
    out->marks.count = 0;
    struct pass pass = {text, text + length, out->text.items};
    for (bool goes_on = !sieve.skipping_at || skip_member(&sieve, &pass); goes_on;) {
        while ((uint8_t)*pass.at <= ' ')
            pass.at++;
        switch (*pass.at) {
        case '"':
            goes_on = pass_string(&sieve, &pass);
            break;
        case ':':
            *pass.to++ = *pass.at++;
            break;
        case ',':
            pass.at++;
            sieve.owes_comma = true;
            sieve.expects_key = sieve.is_object[sieve.depth];
            break;
        case '{':
        case '[':
            goes_on = pass_opening(&sieve, &pass);
            break;
        case '}':
        case ']':
            *pass.to++ = *pass.at++;
            sieve.depth -= sieve.depth > 0;
            sieve.owes_comma = sieve.is_empty = sieve.expects_key = false;
            VEC_PUSH(&out->marks, (struct sieve_mark){(uint32_t)(pass.to - out->text.items),
                                                      (uint32_t)(pass.at - text)});
            break;
        default:
            goes_on = pass_word(&sieve, &pass);
        }
    }
    out->text.count = (size_t)(pass.to - out->text.items);
    *state = sieve;
    return (size_t)(pass.at - text);
}
