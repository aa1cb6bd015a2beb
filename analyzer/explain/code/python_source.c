#include "explain/code/python_source.h"

#include "util/text.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define BLANKS " \t"
#define WORD_MAX 60

static const char *line_start(const char *source, uint32_t line) {
    for (; line > 1 && source; line--) {
        source = strchr(source, '\n');
        source = source ? source + 1 : NULL;
    }
    return source;
}

static const char *start_of_line_at(const char *source, const char *at) {
    const char *end = memrchr(source, '\n', (size_t)(at - source));
    return end ? end + 1 : source;
}

/* The line that opens the block that `line` is in, or NULL. */
static const char *opener_of(const char *source, const char *line) {
    size_t indent = strspn(line, BLANKS);
    while (line > source) {
        line = start_of_line_at(source, line - 1);
        size_t own = strspn(line, BLANKS);
        if (own < indent && isalpha((unsigned char)line[own]))
            return line;
    }
    return NULL;
}

static struct label word_label(const char *text, size_t length) {
    return format_label("%.*s", length <= WORD_MAX ? (int)length : 0, text);
}

struct label python_class_at(const char *source, uint32_t line) {
    for (const char *at = line_start(source, line); at; at = opener_of(source, at)) {
        const char *text = at + strspn(at, BLANKS);
        if (starts_with(text, "class "))
            return word_label(text + strlen("class "),
                              strspn(text + strlen("class "), NAME_CHARACTERS));
    }
    return (struct label){""};
}

struct label python_whole_number(const char *text, size_t length) {
    char plain[WORD_MAX + 1] = "";
    if (length > WORD_MAX || !isdigit((unsigned char)*text) || strspn(text, DIGITS "_.eE") < length)
        return (struct label){""};
    for (size_t i = 0, count = 0; i < length; i++)
        if (text[i] != '_')
            plain[count++] = text[i];
    char *end;
    double number = strtod(plain, &end);
    bool is_whole = !*end && number <= UINT32_MAX && number == (double)(uint32_t)number;
    return is_whole ? format_label("%u", (uint32_t)number) : (struct label){""};
}

/* The number or the last name of `a.b.c`, if that is all of the operand. */
static struct label operand_at(const char *text) {
    size_t length = strspn(text, NAME_CHARACTERS ".");
    const char *next = text + length + strspn(text + length, BLANKS);
    if (!strchr("=<>):", *next) && !starts_with(next, "and ") && !starts_with(next, "or "))
        return (struct label){""};
    if (isdigit((unsigned char)*text))
        return python_whole_number(text, length);
    const char *dot = memrchr(text, '.', length);
    const char *name = dot ? dot + 1 : text;
    return isdigit((unsigned char)*name) ? (struct label){""}
                                         : word_label(name, (size_t)(text + length - name));
}

static bool block_trains(const statement_list *statements, size_t index) {
    static const char *const CALLS[] = {".step(", ".backward(", "zero_grad", NULL};
    for (size_t end = statement_block_end(statements, index); index < end; index++)
        if (matches_any(statements->items[index].code, contains, CALLS))
            return true;
    return false;
}

/* Not the remainders that pick a rank, or the batch that ends an accumulation. */
static struct label interval_of_condition(const char *code) {
    const char *clause = code;
    int depth = 0;
    for (const char *at = code; *at && (depth || *at != ':'); at++) {
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (starts_with(at, " and ") || starts_with(at, " or "))
            clause = at;
        if (*at != '%')
            continue;
        AUTO_FREE char *left = format_text("%.*s", (int)(at - clause), clause);
        struct label interval = operand_at(at + 1 + strspn(at + 1, BLANKS));
        if (interval.text[0] && !strcasestr(interval.text, "accum") && !strcasestr(left, "rank") &&
            !strchr(left, '"'))
            return interval;
    }
    return (struct label){""};
}

struct label python_interval_at(const char *source, uint32_t line) {
    statement_list statements = python_statements(source);
    struct label interval = {""};
    for (size_t i = statement_at(&statements, line);
         i < statements.count && !interval.text[0] && !statement_is_function(&statements.items[i]);
         i = statement_opener(&statements, i)) {
        const struct statement *each = &statements.items[i];
        if ((statement_starts_with(each, "if") || statement_starts_with(each, "elif")) &&
            !block_trains(&statements, i))
            interval = interval_of_condition(each->code);
    }
    statements_free(&statements);
    return interval;
}

/* The statement's first string, if a command that starts at `at` starts with that. */
static const char *command_at(const struct statement *statement, const char *at) {
    at += starts_with(at, "shlex.split(") ? strlen("shlex.split(") : 0;
    at += strspn(at, "[( ");
    return at + strspn(at, "frb") == strchr(statement->code, '"') ? statement->first_string : NULL;
}

static const char *command_of(const statement_list *statements, size_t index) {
    static const char *const CALLS[] = {"os.system(",       "os.popen(",        "subprocess.run(",
                                        "subprocess.call(", "Popen(",           "check_call(",
                                        "getoutput(",       "getstatusoutput(", "check_output("};
    const struct statement *statement = &statements->items[index];
    const char *passed = NULL;
    for (size_t i = 0; i < COUNT_OF(CALLS) && !passed; i++)
        passed = strstr(statement->code, CALLS[i]);
    if (!passed)
        return NULL;
    passed = strchr(passed, '(') + 1;
    passed += strspn(passed, BLANKS);
    const char *command = command_at(statement, passed);
    size_t length = strspn(passed, NAME_CHARACTERS);
    bool is_name =
        length && (strchr(",)", passed[length]) || starts_with(passed + length, ".split("));
    for (const struct statement *each = statements->items; is_name && each < statement; each++)
        if (!strncmp(each->code, passed, length) && starts_with(each->code + length, " = "))
            command = command_at(each, each->code + length + strlen(" = "));
    return command;
}

struct label python_program_of(const statement_list *statements, size_t index) {
    const char *command = command_of(statements, index);
    if (!command)
        return (struct label){""};
    AUTO_FREE char *word = format_text("%.*s", (int)strcspn(command, " "), command);
    const char *name = base_name(word);
    bool is_plain =
        !name[strspn(name, NAME_CHARACTERS "-.+")] && *name != '-' && !strchr(word, '=');
    return word_label(name, is_plain ? strlen(name) : 0);
}
