/* The analyzer's only C++, since simdjson has no interface for C. It keeps to what 1.0 has. */
#include <cstdlib>
#include <simdjson.h>
#include <strings.h>

extern "C" {
#include "read/kineto/json_parser.h"
#include "util/memory.h"
}

using std::string_view;
namespace ondemand = simdjson::ondemand;

static_assert(PIECE_PADDING >= simdjson::SIMDJSON_PADDING);

struct json_parser {
    const json_handler *handler;
    const json_keys *keys;
    ondemand::parser simdjson{};
    ondemand::document document{};
    json_piece piece{}; /* `reopened` counts down as they are entered */
    int64_t *offset{};
};

static int key_of(const json_parser &parser, ondemand::field &field) {
    const char *start = field.key().raw();
    const char *end = start;
    while (*end != '"' && *end != '\\')
        end++;
    string_view key(start, size_t(end - start));
    bool is_sound = *end == '"' || !field.unescaped_key().get(key);
    int number = is_sound ? json_key_number(parser.keys, key.data(), key.size()) : 0;
    return number ? number : int(parser.handler->key_count);
}

static bool take_digits(const char *&at) {
    const char *start = at;
    while (*at >= '0' && *at <= '9')
        at++;
    return at > start;
}

/* simdjson checks only those that it converts. NaN and infinities count: profilers write them. */
static bool is_number(string_view word) {
    word.remove_prefix(word.front() == '-');
    const char *at = word.data();
    if (*at == '0')
        at++;
    else if (!take_digits(at))
        return word == "Infinity" ||
               (word.size() == 3 && (!strncasecmp(at, "nan", 3) || !strncasecmp(at, "inf", 3)));
    if (*at == '.' && !take_digits(++at))
        return false;
    if ((*at == 'e' || *at == 'E') && !take_digits(at += at[1] == '+' || at[1] == '-' ? 2 : 1))
        return false;
    return at == word.data() + word.size();
}

static bool pass_scalar(json_parser &parser, ondemand::value &value, string_view text, int depth,
                        int key) {
    while (text.back() == ' ')
        text.remove_suffix(1);
    if (text.front() == '"') {
        text = text.substr(1, text.size() - 2);
        /* One with a stray backslash, such as a path on Windows, is taken as it is written. */
        string_view unescaped;
        if (text.find('\\') != string_view::npos && !value.get_string().get(unescaped))
            text = unescaped;
    } else if (!is_number(text)) {
        return text == "null" || text == "true" || text == "false";
    }
    parser.handler->value(parser.handler->context, depth, key, text.data(), text.size());
    return true;
}

static bool pass_value(json_parser &parser, ondemand::value &value, int depth, int key);

static bool pass_elements(json_parser &parser, ondemand::value &array, int depth) {
    for (auto result : array.get_array()) {
        ondemand::value element;
        if (result.get(element) || !pass_value(parser, element, depth, 0))
            return false;
    }
    return true;
}

static bool pass_members(json_parser &parser, ondemand::value &object, int depth) {
    for (auto result : object.get_object()) {
        ondemand::field field;
        if (std::move(result).get(field) ||
            !pass_value(parser, field.value(), depth, key_of(parser, field)))
            return false;
    }
    return true;
}

static bool pass_value(json_parser &parser, ondemand::value &value, int depth, int key) {
    const json_handler &handler = *parser.handler;
    json_piece &piece = parser.piece;
    string_view token = value.raw_json_token();
    bool is_array = token.front() == '[';
    if (!is_array && token.front() != '{')
        return pass_scalar(parser, value, token, depth, key);
    if (piece.reopened)
        piece.reopened--;
    else if (!handler.open(handler.context, depth, key, is_array))
        return false;
    if (!(is_array ? pass_elements : pass_members)(parser, value, depth + 1))
        return false;
    const char *end = nullptr;
    if (parser.document.current_location().get(end))
        end = piece.text + piece.length;
    while (end[-1] == ' ')
        end--;
    if (end <= piece.text + piece.own_end) {
        *parser.offset = piece.offset + (end - piece.text);
        handler.close(handler.context, depth);
    }
    return true;
}

static simdjson::error_code find_tokens(json_parser &parser) {
    const json_piece &piece = parser.piece;
    return parser.simdjson.iterate(piece.text, piece.length, piece.length + PIECE_PADDING)
        .get(parser.document);
}

/* Names in traces may hold any bytes. simdjson checks for UTF-8 only while it finds the tokens, so
 * the others are hidden for that long. Control characters become spaces for good. */
static simdjson::error_code find_tokens_among_any_bytes(json_parser &parser) {
    const json_piece &piece = parser.piece;
    auto *kept = static_cast<uint8_t *>(copy_bytes(piece.text, piece.length));
    for (size_t i = 0; i < piece.length; i++) {
        kept[i] = MAX(kept[i], ' ');
        piece.text[i] = char(MIN(kept[i], '~'));
    }
    simdjson::error_code error = find_tokens(parser);
    memcpy(piece.text, kept, piece.length);
    free(kept);
    return error;
}

json_parser *json_parser_create(const json_handler *handler, const json_keys *keys) {
    return new json_parser{handler, keys};
}

bool json_parse(json_parser *parser, const json_piece *piece, int64_t *offset) {
    parser->piece = *piece;
    parser->offset = offset;
    simdjson::error_code error = find_tokens(*parser);
    if (error == simdjson::UTF8_ERROR || error == simdjson::UNESCAPED_CHARS)
        error = find_tokens_among_any_bytes(*parser);
    if (error == simdjson::MEMALLOC)
        exit_without_memory();
    ondemand::value root;
    return error == simdjson::EMPTY ||
           (!error && !parser->document.get_value().get(root) && pass_value(*parser, root, 0, 0));
}

void json_parser_free(json_parser *parser) {
    delete parser;
}
