#include "explain/code/python_given.h"

#include "explain/code/python_source.h"
#include "util/text.h"

#define BLANKS " \t"
#define WORD_MAX 60

/* A copy with no comments, and with no signs in its strings that could pass for code. */
static char *code_of(const char *source) {
    char *code = format_text("%s", source);
    const char *opening = NULL;
    size_t quotes = 0;
    for (char *at = code; *at; at++) {
        if (!opening && *at == '#') {
            memset(at, ' ', strcspn(at, "\n"));
        } else if (!opening && (*at == '"' || *at == '\'')) {
            opening = at;
            quotes = at[1] == *at && at[2] == *at ? 3 : 1;
            at += quotes - 1;
        } else if (opening && (!strncmp(at, opening, quotes) || (*at == '\n' && quotes == 1))) {
            opening = NULL;
            at += quotes - 1;
        } else if (opening && *at == '\\' && at[1]) {
            *++at = '?';
        } else if (opening && strchr("()[]{}=*,", *at)) {
            *at = '?';
        }
    }
    return code;
}

static int depth_change(char sign) {
    return (sign == '(' || sign == '[' || sign == '{') -
           (sign == ')' || sign == ']' || sign == '}');
}

/* The bracket that is open here, or NULL; and how many arguments come before. */
static const char *bracket_around(const char *code, const char *at, unsigned *position) {
    *position = 0;
    for (int depth = 0; at > code;) {
        depth += depth_change(*--at);
        if (depth > 0)
            return at;
        *position += !depth && *at == ',';
    }
    return NULL;
}

static const char *bracket_end(const char *at) {
    for (int depth = 0; *at && (depth += depth_change(*at)) > 0;)
        at++;
    return at;
}

static const char *back_to(const char *code, const char *at, const char *signs) {
    while (at > code && !strchr(signs, at[-1]))
        at--;
    return at;
}

static enum use use_of_words(const char *start, const char *end) {
    static const char *const HELD_OUT[] = {
        "val",        "valid",  "validation", "validate",  "test",       "eval",        "evaluate",
        "evaluation", "valset", "testset",    "valloader", "testloader", "validloader", NULL};
    AUTO_FREE char *text = format_text("%.*s", (int)(end - start), start);
    if (contains(text, "train=False"))
        return USE_EVALUATION;
    bool trains = strcasestr(text, "train") || contains(text, "shuffle=True");
    bool evaluates = matches_any(text, has_word, HELD_OUT);
    return trains == evaluates ? USE_UNKNOWN : trains ? USE_TRAINING : USE_EVALUATION;
}

/* Lightning's is fit(model, training, validation). */
static enum use use_as_argument(const char *code, const char *call) {
    unsigned position;
    const char *outer = bracket_around(code, call, &position);
    if (!outer || outer - code < 4 || !starts_with(outer - 4, ".fit(") ||
        memchr(back_to(code, call, ",("), '=', (size_t)(call - back_to(code, call, ",("))))
        return USE_UNKNOWN;
    return position == 1 ? USE_TRAINING : position == 2 ? USE_EVALUATION : USE_UNKNOWN;
}

/* A function that trains may make the validation's loader too, unless it only makes a loader. */
static enum use use_of_function(const char *code, const char *at) {
    const char *line = back_to(code, at, "\n");
    for (size_t indent = strspn(line, BLANKS); indent && line > code;) {
        line = back_to(code, line - 1, "\n");
        const char *text = line + strspn(line, BLANKS);
        if ((size_t)(text - line) >= indent || !strspn(text, NAME_CHARACTERS))
            continue;
        indent = (size_t)(text - line);
        if (!starts_with(text, "def "))
            continue;
        size_t length = strcspn(text, "(\n");
        enum use use = use_of_words(text, text + length);
        return use == USE_EVALUATION || memmem(text, length, "loader", strlen("loader"))
                   ? use
                   : USE_UNKNOWN;
    }
    return USE_UNKNOWN;
}

/* By what the call's result is named, or else its arguments, or else where it is. */
static enum use use_of_call(const char *code, const char *bracket) {
    enum use use = use_of_words(back_to(code, bracket, "\n;,({"), bracket);
    use = use ? use : use_as_argument(code, bracket);
    use = use ? use : use_of_words(bracket, bracket_end(bracket));
    return use ? use : use_of_function(code, bracket);
}

static bool ends_value(const char *text) {
    return strchr(",)\r\n", text[strspn(text, BLANKS)]);
}

static struct label literal_at(const char *text) {
    bool is_quoted = *text == '"' || *text == '\'';
    size_t length = strspn(text + is_quoted, NAME_CHARACTERS "-.");
    if (length > WORD_MAX || (is_quoted && text[length + 1] != *text) ||
        !ends_value(text + length + (is_quoted ? 2 : 0)))
        return (struct label){""};
    struct label word = format_label("%.*s", (int)length, text + is_quoted);
    if (is_quoted)
        return format_label("\"%.60s\"", word.text);
    /* 1.0 may mean a share where 1 is a count. */
    bool is_as_written = !strcmp(word.text, "True") || !strcmp(word.text, "False") ||
                         !strcmp(word.text, "None") || strspn(text, "0123456789.") == length;
    return is_as_written ? word : python_whole_number(text, length);
}

/* For `args.num_workers`, the option that the file declares: --num_workers or --num-workers. */
static struct label flag_at(const char *code, const char *text) {
    const char *dot = text + strspn(text, NAME_CHARACTERS);
    size_t length = *dot == '.' ? strspn(dot + 1, NAME_CHARACTERS) : 0;
    if (!length || length > WORD_MAX || !ends_value(dot + 1 + length))
        return (struct label){""};
    for (const char *at = code; (at = strstr(at, "--")); at++) {
        size_t same = 0;
        while (same < length &&
               (at[2 + same] == dot[1 + same] || (at[2 + same] == '-' && dot[1 + same] == '_')))
            same++;
        if (same == length && at > code && strchr("\"'", at[-1]) && at[2 + length] == at[-1])
            return format_label("%.*s", (int)length + 2, at);
    }
    return (struct label){""};
}

static void add_place(struct given *given, const struct given *place) {
    given->varies |= !place->value.text[0] ||
                     (given->places && strcmp(place->value.text, given->value.text) != 0);
    given->is_assigned |= place->is_assigned;
    given->value = place->value;
    given->flag = !given->places || !strcmp(place->flag.text, given->flag.text)
                      ? place->flag
                      : (struct label){""};
    given->places++;
}

static void find_places(const char *code, const char *name, const char *taker,
                        struct givens *givens) {
    for (const char *at = code; *name && (at = strstr(at, name)); at++) {
        const char *sign = at + strlen(name) + strspn(at + strlen(name), BLANKS);
        if ((at > code && strchr(NAME_CHARACTERS, at[-1])) || *sign != '=' || sign[1] == '=')
            continue;
        const char *value = sign + 1 + strspn(sign + 1, BLANKS);
        const char *bracket = bracket_around(code, at, &(unsigned){0});
        struct given place = {.is_assigned = at == code || at[-1] == '\n',
                              .value = literal_at(value),
                              .flag = flag_at(code, value)};
        bool is_taken = bracket && taker && (size_t)(bracket - code) >= strlen(taker) &&
                        starts_with(bracket - strlen(taker), taker);
        add_place(&givens->all, &place);
        add_place(&givens->by_use[is_taken ? use_of_call(code, bracket) : USE_UNKNOWN], &place);
    }
}

static bool spreads_keywords(const char *bracket) {
    int depth = 0;
    for (const char *at = bracket; *at && (depth += depth_change(*at)) > 0; at++)
        if (depth == 1 && (at == bracket || *at == ',') &&
            starts_with(at + 1 + strspn(at + 1, BLANKS "\r\n"), "**"))
            return true;
    return false;
}

static void find_calls(const char *code, const char *taker, struct givens *givens) {
    for (const char *at = code; (at = strstr(at, taker)); at++) {
        const char *bracket = at + strlen(taker);
        const char *line = back_to(code, at, "\n");
        line += strspn(line, BLANKS);
        if (*bracket != '(' || starts_with(line, "class ") ||
            (starts_with(line, "def ") && strchr(line, '(') == bracket))
            continue;
        struct given *both[] = {&givens->all, &givens->by_use[use_of_call(code, bracket)]};
        for (size_t i = 0; i < COUNT_OF(both); i++) {
            both[i]->calls++;
            both[i]->spreads |= spreads_keywords(bracket);
        }
    }
}

void python_find_given(const char *source, const char *name, const char *taker,
                       struct givens *givens) {
    AUTO_FREE char *code = code_of(source);
    find_places(code, name, taker, givens);
    if (taker)
        find_calls(code, taker, givens);
}
