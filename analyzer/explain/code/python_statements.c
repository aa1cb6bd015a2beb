#include "explain/code/python_statements.h"

#include "util/text.h"

struct reader {
    const char *at;
    uint32_t line;
    VEC(char) code;
};

static bool is_formatted(const struct reader *reader) {
    size_t length = reader->code.count;
    for (size_t back = 1; back <= MIN(length, 2); back++) {
        char letter = reader->code.items[length - back];
        if (!strchr("rR", letter))
            return letter == 'f' || letter == 'F';
    }
    return false;
}

static void read_string(struct reader *reader, struct statement *statement) {
    char quote = *reader->at;
    size_t quotes = reader->at[1] == quote && reader->at[2] == quote ? 3 : 1;
    const char *opening = reader->at;
    bool has_fields = is_formatted(reader);
    bool in_field = false;
    VEC_PUSH(&reader->code, '"');
    for (reader->at += quotes; *reader->at && strncmp(reader->at, opening, quotes) != 0;
         reader->at++) {
        if (*reader->at == '\n' && quotes == 1)
            break;
        reader->at += *reader->at == '\\' && reader->at[1];
        reader->line += *reader->at == '\n';
        in_field |= has_fields && *reader->at == '{';
        if (in_field)
            VEC_PUSH(&reader->code, *reader->at);
        in_field &= *reader->at != '}';
    }
    if (!statement->first_string)
        statement->first_string =
            format_text("%.*s", (int)(reader->at - opening - (ptrdiff_t)quotes), opening + quotes);
    reader->at += *reader->at == quote ? quotes : 0;
    VEC_PUSH(&reader->code, '"');
}

static struct statement read_statement(struct reader *reader) {
    struct statement statement = {.first_line = reader->line, .indent = strspn(reader->at, " \t")};
    reader->at += statement.indent;
    reader->code.count = 0;
    for (int depth = 0; *reader->at && (depth > 0 || *reader->at != '\n');) {
        if (*reader->at == '#') {
            reader->at += strcspn(reader->at, "\n");
        } else if (*reader->at == '"' || *reader->at == '\'') {
            read_string(reader, &statement);
        } else {
            reader->at += *reader->at == '\\' && reader->at[1];
            char next = *reader->at++;
            depth += (strchr("([{", next) != NULL) - (strchr(")]}", next) != NULL);
            reader->line += next == '\n';
            VEC_PUSH(&reader->code, strchr("\n\r\t", next) ? ' ' : next);
        }
    }
    while (reader->code.count && *VEC_LAST(&reader->code) == ' ')
        reader->code.count--;
    VEC_PUSH(&reader->code, '\0');
    statement.code = copy_bytes(reader->code.items, reader->code.count);
    statement.last_line = reader->line++;
    reader->at += *reader->at != '\0';
    return statement;
}

statement_list python_statements(const char *source) {
    statement_list statements = {0};
    struct reader reader = {.at = source, .line = 1};
    while (*reader.at) {
        struct statement statement = read_statement(&reader);
        if (statement.code[0])
            VEC_PUSH(&statements, statement);
        else
            free(statement.code);
    }
    VEC_FREE(&reader.code);
    return statements;
}

void statements_free(statement_list *statements) {
    VEC_EACH (statement, statements) {
        free(statement->code);
        free(statement->first_string);
    }
    VEC_FREE(statements);
}

size_t statement_at(const statement_list *statements, uint32_t line) {
    size_t index = VEC_SEARCH(statement, statements, statement->last_line >= line);
    return index < statements->count && statements->items[index].first_line <= line
               ? index
               : statements->count;
}

size_t statement_opener(const statement_list *statements, size_t index) {
    for (size_t earlier = index; earlier--;)
        if (statements->items[earlier].indent < statements->items[index].indent)
            return earlier;
    return statements->count;
}

size_t statement_function(const statement_list *statements, size_t index) {
    do
        index = statement_opener(statements, index);
    while (index < statements->count && !statement_is_function(&statements->items[index]));
    return index;
}

size_t statement_block_end(const statement_list *statements, size_t index) {
    size_t end = index + 1;
    while (end < statements->count &&
           statements->items[end].indent > statements->items[index].indent)
        end++;
    return end;
}

bool statement_starts_with(const struct statement *statement, const char *keyword) {
    return starts_with(statement->code, keyword) &&
           !strspn(statement->code + strlen(keyword), NAME_CHARACTERS);
}

bool statement_is_function(const struct statement *statement) {
    return statement_starts_with(statement, "def") || statement_starts_with(statement, "async def");
}
