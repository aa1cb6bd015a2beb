#include "explain/code/python_flow.h"

#include "util/text.h"

#include <ctype.h>

/* Past this many, a value is taken to have gone anywhere. */
#define NAMES_MAX 64

static const char *const UPLOADS[] = {".to(",       ".cuda(",      "device=",    "from_numpy(",
                                      "as_tensor(", "Tensor(",     ".tensor(",   "device_put(",
                                      ".backward(", "pin_memory(", "to_tensor(", NULL};
static const char *const NAN_TESTS[] = {"isnan(", "isinf(", "isfinite(", NULL};
static const char *const COLLECTING[] = {"append", "appendleft", "extend",     "add",
                                         "update", "insert",     "setdefault", NULL};
static const char *const HARMLESS[] = {"clear", "flush", "close", "sort", "pass", "", NULL};
/* The starts of names. */
static const char *const REPORTING[] = {
    "print",      "log",           "write",     "info",        "debug",           "warn",
    "add_scalar", "add_histogram", "add_image", "set_postfix", "set_description", "dump",
    "plot",       "savefig",       "report",    "imsave",      "imwrite",         "save_image",
    NULL};

struct span {
    const char *text;
    size_t length;
};

struct name {
    struct span span;
    size_t indent; /* at which it got the value */
    bool is_attribute;
    bool outlives; /* its function */
};

struct follower {
    const statement_list *statements;
    size_t function_start;
    size_t function_end;
    struct name names[NAMES_MAX];
    size_t count;
    unsigned destinations;
    position_list *reached;
};

bool statement_steps_environment(const struct statement *statement) {
    for (const char *at = statement->code; (at = strstr(at, ".step")); at++) {
        const char *start = at;
        while (start > statement->code && strchr(NAME_CHARACTERS ".[]", start[-1]))
            start--;
        const char *word = strcasestr(start, "env");
        /* As in `[each.step(action) for each in envs]`. */
        bool is_of_each = word && word > at && contains(at, " for ");
        if (word && (word < at || is_of_each) &&
            (at[strlen(".step")] == '(' || starts_with(at, ".step_")))
            return true;
    }
    return false;
}

bool statement_tests_for_nans(const struct statement *statement) {
    return matches_any(statement->code, contains, NAN_TESTS);
}

static bool is_equal(const char *first, const char *second) {
    return !strcmp(first, second);
}

static bool spans_match(struct span a, struct span b) {
    return a.length == b.length && !strncmp(a.text, b.text, a.length);
}

static bool uses_value(const struct follower *follower, const char *code) {
    for (const char *at = code; *at;) {
        struct span word = {at, strspn(at, NAME_CHARACTERS)};
        bool is_attribute = at > code && at[-1] == '.';
        at += MAX(word.length, 1);
        bool is_keyword = at[0] == '=' && at[1] != '=';
        for (size_t i = 0; i < follower->count && word.length && !is_keyword; i++)
            if (follower->names[i].is_attribute == is_attribute &&
                spans_match(follower->names[i].span, word))
                return true;
    }
    return false;
}

static int depth_change(char character) {
    return (strchr("([{", character) != NULL) - (strchr(")]}", character) != NULL);
}

/* The `=` of an assignment, or the `in` of a `for`; else NULL. */
static const char *assignment_sign(const struct statement *statement) {
    if (statement_starts_with(statement, "for"))
        return strstr(statement->code, " in ");
    int depth = 0;
    for (const char *at = statement->code; *at; at++) {
        depth += depth_change(*at);
        if (!depth && *at == '=' && at > statement->code && at[1] != '=' && !strchr("=!<>", at[-1]))
            return at;
    }
    return NULL;
}

static bool is_local(const struct follower *follower, struct span span) {
    for (size_t i = follower->function_start; i < follower->function_end; i++) {
        const char *code = follower->statements->items[i].code;
        if (spans_match((struct span){code, strspn(code, NAME_CHARACTERS)}, span) &&
            starts_with(code + span.length, " = "))
            return true;
    }
    return false;
}

static bool is_parameter(const struct follower *follower, struct span span) {
    const struct statement *header = &follower->statements->items[follower->function_start];
    struct follower only = {.names = {{.span = span}}, .count = 1};
    return statement_is_function(header) && uses_value(&only, header->code);
}

static void add_name(struct follower *follower, struct name name) {
    for (size_t i = 0; i < follower->count; i++)
        if (spans_match(follower->names[i].span, name.span) &&
            follower->names[i].is_attribute == name.is_attribute)
            return;
    if (name.is_attribute && (spans_match(name.span, (struct span){"grad", strlen("grad")}) ||
                              spans_match(name.span, (struct span){"data", strlen("data")})))
        follower->destinations |= GOES_TO_UPDATE;
    else if (follower->count < NAMES_MAX)
        follower->names[follower->count++] = name;
    else
        follower->destinations |= GOES_OUT_OF_SIGHT;
}

static void drop_name(struct follower *follower, struct name name) {
    for (size_t i = 0; i < follower->count; i++)
        if (spans_match(follower->names[i].span, name.span) && !follower->names[i].is_attribute &&
            name.indent <= follower->names[i].indent)
            follower->names[i] = follower->names[--follower->count];
}

/* Each target is known by its last name: `x`, `self.x` or `x[i]`. One that is only filled, as by
 * `append`, may belong to someone else. */
static void assign(struct follower *follower, struct span targets, size_t indent, bool is_value,
                   bool fills) {
    const char *end = targets.text + targets.length;
    int subscripts = 0;
    for (const char *at = targets.text; at < end;) {
        struct name name = {{at, strspn(at, NAME_CHARACTERS)}, indent, false, false};
        name.is_attribute = at > targets.text && at[-1] == '.';
        subscripts += (*at == '[') - (*at == ']');
        at += MAX(name.span.length, 1);
        if (!name.span.length || subscripts || (at < end && *at == '.') ||
            spans_match(name.span, (struct span){"_", 1}))
            continue;
        bool is_part = fills || *at == '[' || name.is_attribute;
        name.outlives =
            name.is_attribute || (is_value && is_part && !is_local(follower, name.span));
        /* What is done to an argument in place is done to the caller's. */
        bool is_augmented = at[0] == ' ' && at[1] && strchr("+-*/", at[1]);
        if (is_value && !name.is_attribute && (is_part || is_augmented) &&
            is_parameter(follower, name.span))
            follower->destinations |= GOES_OUT_OF_SIGHT;
        if (is_value)
            add_name(follower, name);
        else if (!is_part)
            drop_name(follower, name);
    }
}

/* For a statement that is only a call: the last one in it decides. */
static void follow_call(struct follower *follower, const struct statement *statement) {
    const char *code = statement->code;
    const char *open = code + strlen(code);
    int depth = 0;
    for (const char *at = code; *at; depth += depth_change(*at++))
        open = !depth && *at == '(' ? at : open;
    const char *start = open;
    while (start > code && strchr(NAME_CHARACTERS, start[-1]))
        start--;
    AUTO_FREE char *called = format_text("%.*s", (int)(open - start), start);
    struct span receiver = {code, start > code ? (size_t)(start - code - 1) : 0};
    if (ends_with(called, "_") && !ends_with(called, "__"))
        follower->destinations |= GOES_TO_UPDATE;
    else if (matches_any(called, is_equal, COLLECTING) && receiver.length)
        assign(follower, receiver, statement->indent, true, true);
    else if (matches_any(called, starts_with, REPORTING))
        follower->destinations |= GOES_TO_REPORT;
    else if (!matches_any(called, is_equal, HARMLESS))
        follower->destinations |= GOES_OUT_OF_SIGHT;
}

static bool opens_block(const struct statement *statement) {
    return ends_with(statement->code, ":");
}

static bool is_branch(const struct statement *statement) {
    return statement_starts_with(statement, "if") || statement_starts_with(statement, "elif");
}

static bool leaves(const struct statement *statement) {
    return statement_starts_with(statement, "return") || statement_starts_with(statement, "yield");
}

/* A statement uses the value itself, or only runs because of it. */
static void reach(struct follower *follower, size_t index, bool uses_itself) {
    const struct statement *statement = &follower->statements->items[index];
    const char *sign = assignment_sign(statement);
    const char *code = statement->code;
    if (follower->reached)
        VEC_PUSH(follower->reached, index);
    if (matches_any(code, contains, UPLOADS))
        follower->destinations |= GOES_TO_GPU;
    if (statement_steps_environment(statement))
        follower->destinations |= uses_itself ? GOES_TO_ENVIRONMENT : GOES_OUT_OF_SIGHT;
    if (statement_starts_with(statement, "while") || statement_starts_with(statement, "break") ||
        (is_branch(statement) && ends_with(code, " break"))) {
        follower->destinations |= GOES_TO_STOP_TEST;
    } else if (leaves(statement)) {
        follower->destinations |= strchr(code, ' ') || !uses_itself ? GOES_TO_CALLER : 0;
    } else if (statement_starts_with(statement, "assert") ||
               statement_starts_with(statement, "raise")) {
        follower->destinations |= GOES_OUT_OF_SIGHT;
    } else if (sign) {
        code += statement_starts_with(statement, "for") ? strlen("for") : 0;
        assign(follower, (struct span){code, (size_t)(sign - code)}, statement->indent, true,
               false);
    } else if (!opens_block(statement)) {
        follow_call(follower, statement);
    }
}

/* Returns where to go on. */
static size_t use_at(struct follower *follower, size_t index) {
    const struct statement *statement = &follower->statements->items[index];
    bool is_function = statement_is_function(statement);
    if (!is_function)
        reach(follower, index, true);
    if (!is_function && !is_branch(statement))
        return index + 1;
    unsigned before = follower->destinations;
    size_t end = statement_block_end(follower->statements, index);
    for (size_t inside = index + 1; inside < end; inside++)
        reach(follower, inside,
              is_function || uses_value(follower, follower->statements->items[inside].code));
    /* A run that has gone wrong can be stopped a little later. */
    if (statement_tests_for_nans(statement) && (follower->destinations & ~before))
        follower->destinations = before | GOES_OUT_OF_SIGHT;
    return end;
}

static void forget_locals(struct follower *follower) {
    for (size_t i = follower->count; i--;)
        if (!follower->names[i].outlives)
            follower->names[i] = follower->names[--follower->count];
}

static void scan(struct follower *follower, size_t from, size_t to, bool is_whole_file) {
    for (size_t index = from; index < to && follower->count;) {
        const struct statement *statement = &follower->statements->items[index];
        const char *sign = assignment_sign(statement);
        bool replaces =
            sign && (sign[-1] == ' ' || isalnum((unsigned char)sign[-1]) || *sign == ' ');
        if (statement_is_function(statement)) {
            if (is_whole_file)
                forget_locals(follower);
        } else if (uses_value(follower, replaces ? sign : statement->code)) {
            index = use_at(follower, index);
            continue;
        } else if (replaces && !is_whole_file) {
            assign(follower, (struct span){statement->code, (size_t)(sign - statement->code)},
                   statement->indent, false, false);
        }
        index++;
    }
}

/* The outermost in its function. */
static size_t loop_around(const statement_list *statements, size_t index) {
    size_t loop = statements->count;
    for (; index < statements->count && !statement_is_function(&statements->items[index]);
         index = statement_opener(statements, index))
        if (statement_starts_with(&statements->items[index], "for") ||
            statement_starts_with(&statements->items[index], "while"))
            loop = index;
    return loop;
}

/* When another function gets to a value is not known, and so neither is whether it waits for it. */
static unsigned follow_through_file(struct follower follower) {
    forget_locals(&follower);
    follower.destinations = 0;
    scan(&follower, 0, follower.statements->count, true);
    unsigned unsure = GOES_TO_CALLER | GOES_TO_ENVIRONMENT | GOES_TO_STOP_TEST;
    return follower.destinations & unsure ? (follower.destinations & ~unsure) | GOES_OUT_OF_SIGHT
                                          : follower.destinations;
}

unsigned python_follow(const statement_list *statements, size_t index, position_list *reached) {
    size_t function = statement_is_function(&statements->items[index])
                          ? index
                          : statement_function(statements, index);
    struct follower follower = {
        .statements = statements, .function_end = statements->count, .reached = reached};
    if (function < statements->count) {
        follower.function_start = function;
        follower.function_end = statement_block_end(statements, function);
    }
    size_t next = use_at(&follower, index);
    size_t loop = loop_around(statements, index);
    if (loop < index) {
        size_t loop_end = statement_block_end(statements, loop);
        scan(&follower, next, loop_end, false);
        struct follower next_round = follower;
        scan(&next_round, loop, index, false);
        follower.destinations = next_round.destinations;
        next = loop_end;
    }
    scan(&follower, next, follower.function_end, false);
    return follower.destinations | follow_through_file(follower);
}
