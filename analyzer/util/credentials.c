#include "util/credentials.h"

#include "util/memory.h"
#include "util/text.h"

#include <ctype.h>
#include <regex.h>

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

#define SHORT_STRING_BYTES_MAX 5U

/* Not tokens, tokenizer or token_ids, which are a model's words; nor the key that sorting takes. */
#define SECRET_NAME                                                                                \
    "((passw|passphrase|secret|credential|creds)[a-z0-9_]*|token(_?[0-9]+|_(value|str|string|"     \
    "read|write|prod|dev))?|"                                                                      \
    "([_-]|api|access|private)keys?(_[a-z0-9_]+)?|auth|authorization|login|signature|cookie|"      \
    "webhook|sshpass|"                                                                             \
    "[\"']-u|_pass[\"'])"
#define SHORT_SECRET_NAME "(^|[^a-z])(pass|pwd?|sig|pat|dsn)[\"']?]?[ \t]*[:=]"

/* The last group of each is the secret. */
static const char *const PLACES[] = {
    "(--[a-z-]*(password|token|secret|key)|bearer|[:\"'] *basic) +([^ \n\"']+)",
    "((wandb|cli) login|curl.* -u) +([^ \n\"']+)",
    "(sshpass|mysql|login).* -p *([^ \n\"']+)",
    "#define.*(password|token|secret|key)[a-z_]* +\"([^\n\"]+)",
    "(^|[^a-z0-9_-])(sk|glpat|xox[a-z]|nvapi|pypi)-([a-z0-9_-]{16,})",
    "(^|[^a-z0-9_-])(hf|gh[pousr])_([a-z0-9]{16,})",
    "[?&](key|code)=([^ \n\"'&]+)",
    "://([^ \n\"']+)@",
    "[\"'][a-z0-9_.-]+:([^ \n\"'/]+)@",
};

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

/* The first string in the rest of the statement, and all later ones but the likes of "cuda". */
static void mark_strings(const struct passage *passage, const char *at) {
    bool is_first = true;
    for (int depth = 0; *at && (*at != '\n' || depth > 0 || at[-1] == '\\'); at++) {
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
        if (!strchr("\"'", *at) || is_prose(passage, at))
            continue;
        bool is_triple = at[1] == at[0] && at[2] == at[0];
        at += is_triple ? 2 : 0;
        size_t length = is_triple ? (size_t)(strchrnul(at + 1, *at) - at) : string_length(at);
        if (is_first || length - 1 > SHORT_STRING_BYTES_MAX)
            mark(passage, at + 1, length - 1);
        is_first = false;
        at += length - !at[length];
    }
}

/* In prose a value may hold anything. In code a bare word is a variable, unless the lines are from
 * within a longer string. */
static void mark_value(const struct passage *passage, const char *at) {
    size_t length = 0;
    while (is_prose(passage, at + length))
        length++;
    size_t word = strcspn(at, VALUE_ENDS);
    bool is_odd = word > SHORT_STRING_BYTES_MAX && strcspn(at, "([") >= word &&
                  strcspn(at, DIGITS "!@$") < word;
    mark(passage, at, length ? length : is_odd ? word : 0);
}

static void mark_what_follows(const struct passage *passage, const char *at, size_t length) {
    at += length;
    if (isalnum((unsigned char)at[-1]) && (isalnum((unsigned char)*at) || *at == '_'))
        return;
    const char *sign = strchr(":=", at[-1]) ? at - 1 : at + strspn(at, "\\\"'] \t");
    if (*sign && strchr(":=", *sign))
        mark_value(passage, sign + 1 + strspn(sign + 1, " \t"));
    while (is_prose(passage, at))
        at++;
    mark_strings(passage, at + (*at && strchr("\"'", *at) && is_prose(passage, at - 1)));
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
    AUTO_FREE char *copy = copy_bytes(text, length);
    struct passage passage = {copy, allocate((length + 1) * sizeof(bool)), text};
    find_prose(&passage);
    for_each_match(&passage, SECRET_NAME "()", mark_what_follows);
    for_each_match(&passage, SHORT_SECRET_NAME "()", mark_what_follows);
    for (size_t i = 0; i < COUNT_OF(PLACES); i++)
        for_each_match(&passage, PLACES[i], mark);
    mark_keys(&passage);
    free(passage.is_prose);
}
