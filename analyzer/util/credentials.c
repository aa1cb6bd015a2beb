#include "util/credentials.h"

#include "util/memory.h"
#include "util/text.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define KEY_BYTES LOWER UPPER DIGITS "+/_-"
#define VALUE_ENDS " \t\r\n\"'&;,)"

#define KEY_BYTES_MIN 20U
#define CODE_KEY_BYTES_MIN 32U
#define WORD_BYTES_MAX 15U
#define NUMBER_BYTES_MAX 10U
#define NAME_BYTES_MAX 28U
#define ODD_BYTES_MIN 14U

/* "token" must end its name: tokens, tokenizer and token_ids are a model's words. */
#define SECRET_NAME                                                                                \
    "((passw|passphrase|secret|credential)[a-z0-9_]*|"                                             \
    "token(_?([0-9]+|value|str|string))?|"                                                         \
    "(api|access|private|account|licen[cs]e|subscription|auth|app|client|wandb|_ai|openai)"        \
    "[_-]?key(_?id)?|auth|authorization|login|signature|cookie|webhook)"
/* What may stand between a name and its value: a closing quote, a type, and a sign. */
#define BEFORE_VALUE "([\\\"']*]?(\\[[0-9]*])?[ \t]*(:[ \t]*str[^=\n]*)?[:=(]=?|[\"'][ \t]*,)[ \t]*"

struct passage {
    const char *text;
    bool *is_prose; /* by byte: within a string or a comment */
    char *marked;
};

static void mark(const struct passage *passage, const char *from, size_t length) {
    for (size_t i = (size_t)(from - passage->text); length--; i++)
        if (passage->marked[i] != '\n')
            passage->marked[i] = CREDENTIAL_MARK;
}

static bool is_prose(const struct passage *passage, const char *at) {
    return passage->is_prose[at - passage->text];
}

/* The length of the string that opens here, without its closing quote. */
static size_t string_length(const char *at) {
    size_t length = 1;
    while (at[length] && at[length] != '\n' && at[length] != at[0])
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length;
}

static void find_prose(const struct passage *passage) {
    for (const char *at = passage->text; *at; at++) {
        size_t length = strchr("\"'", *at)                    ? string_length(at)
                        : *at == '#' || starts_with(at, "//") ? strcspn(at, "\n")
                                                              : 0;
        if (length)
            memset(passage->is_prose + (at + 1 - passage->text), true, length - 1);
        at += length - (length && !at[length]);
    }
}

/* Every string in the expression that starts here. */
static void mark_strings(const struct passage *passage, const char *at, int depth) {
    for (bool is_continued = false; *at && (depth || is_continued || !strchr(",;)]}\n", *at));
         at++) {
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
        is_continued = *at == '\\';
        if (!strchr("\"'", *at))
            continue;
        size_t length = string_length(at);
        mark(passage, at + 1, length - 1);
        at += length - !at[length];
    }
}

/* In code a bare word is a variable, unless the file is quoted from within a longer string. */
static void mark_value(const struct passage *passage, const char *at) {
    at += is_prose(passage, at) && *at == '\\';
    size_t length = strcspn(at, VALUE_ENDS);
    bool is_plain = strcspn(at, "([") >= length;
    if (is_prose(passage, at) && !length && strchr("\"'", *at) && *at)
        mark(passage, at + 1, strcspn(at + 1, "\"'\n"));
    else if (is_prose(passage, at) ||
             (is_plain && length >= 6 && strcspn(at, DIGITS "!@$") < length))
        mark(passage, at, length);
    if (!is_prose(passage, at))
        mark_strings(passage, at + strspn(at, "\r\n"), at[-1] == '(');
}

/* Calls `found` with the last group of each match. */
static void for_each_match(const struct passage *passage, const char *pattern,
                           void (*found)(const struct passage *, const char *, size_t)) {
    regex_t regex;
    regmatch_t groups[24];
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE) != 0 ||
        regex.re_nsub >= COUNT_OF(groups))
        abort();
    for (const char *at = passage->text; regexec(&regex, at, COUNT_OF(groups), groups, 0) == 0;
         at += groups[0].rm_eo) {
        regmatch_t last = groups[regex.re_nsub];
        found(passage, at + last.rm_so, (size_t)(last.rm_eo - last.rm_so));
    }
    regfree(&regex);
}

static void mark_what_follows(const struct passage *passage, const char *at, size_t length) {
    mark_value(passage, at + length);
}

/* Of a run of letters and digits, the bytes that are not part of anything like a word. */
static size_t odd_bytes(const char *piece, size_t length) {
    if ((strspn(piece, UPPER) == length && length <= WORD_BYTES_MAX) ||
        (strspn(piece, DIGITS) == length && length <= NUMBER_BYTES_MAX))
        return 0;
    size_t odd = length;
    size_t numbers = 0;
    for (size_t i = 0; i < length; i++) {
        size_t word = strspn(piece + i, LOWER);
        numbers += isdigit((unsigned char)piece[i]) && !isdigit((unsigned char)piece[i + 1]);
        odd -= word >= 3 && word <= WORD_BYTES_MAX ? word : 0;
        i += word ? word - 1 : 0;
    }
    return numbers >= (length >= KEY_BYTES_MIN && strcspn(piece, UPPER) >= length ? 1 : 3) ? length
                                                                                           : odd;
}

/* Keys come with ever new prefixes, but all are long and unlike words. */
static bool is_key(const char *run, size_t length, bool is_in_prose) {
    size_t odd = 0;
    size_t longest = 0;
    for (size_t i = 0; i < length; i++) {
        size_t piece = strspn(run + i, LOWER UPPER DIGITS);
        odd += odd_bytes(run + i, piece);
        longest = MAX(longest, piece);
        i += piece;
    }
    if (!is_in_prose)
        return length >= CODE_KEY_BYTES_MIN && run[length] != '(' && 2 * odd >= length;
    return length >= KEY_BYTES_MIN &&
           (longest > NAME_BYTES_MAX || odd >= ODD_BYTES_MIN || 2 * odd >= length);
}

static void mark_keys(const struct passage *passage) {
    for (const char *at = passage->text; *at;) {
        size_t length = strspn(at, KEY_BYTES);
        if (length && is_key(at, length, is_prose(passage, at + length - 1)))
            mark(passage, at, length);
        at += MAX(length, 1);
    }
}

void credentials_mark(char *text) {
    size_t length = strlen(text);
    char *copy = copy_bytes(text, length);
    struct passage passage = {copy, allocate((length + 1) * sizeof(bool)), text};
    find_prose(&passage);
    for_each_match(&passage, SECRET_NAME BEFORE_VALUE "()", mark_what_follows);
    for_each_match(&passage,
                   "(--[a-z-]*(password|token|secret|key)|bearer|[:\"'] "
                   "*basic|#define.*(password|token|secret|key)|(wandb|cli) login|curl.* "
                   "-u) +[\"']?([^ \n\"']+)",
                   mark);
    for_each_match(&passage, "(^|[^a-z])(pass|pwd?|sig|pat|dsn)[\"']?]?[ \t]*[:=][ \t]*()",
                   mark_what_follows);
    for_each_match(&passage, "(^|[^a-z0-9_-])(sk|glpat|xox[a-z]|nvapi|pypi)-([a-z0-9_-]{16,})",
                   mark);
    for_each_match(&passage, "(^|[^a-z0-9_-])(hf|gh[pousr])_([a-z0-9]{16,})", mark);
    for_each_match(&passage, "[?&](key|code)=([^ \n\"'&]+)", mark);
    for_each_match(&passage, "://([^ \n\"']+)@", mark);
    mark_keys(&passage);
    free(passage.is_prose);
    free(copy);
}
