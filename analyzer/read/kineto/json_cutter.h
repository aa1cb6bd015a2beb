/* Cuts JSON into pieces, and keeps it within the limits. It blanks out spare commas and the members
 * that we have no use for, in which profilers leave values out or quotes unescaped. */
#pragma once

#include "read/kineto/json_parser.h"
#include "read/limits.h"
#include "read/trace/input.h"
#include "util/vec.h"

typedef VEC(char) json_text;

/* A piece may end before a comma or after a bracket: these places are the cuts. */
struct json_cutter {
    struct input *input;
    const struct json_keys *keys;
    bool is_object[NESTING_MAX + 1]; /* by depth */
    size_t depth;
    size_t skipping_at; /* the depth of the member being blanked out, or 0 */
    unsigned tokens;    /* kept since the last cut */
    bool expects_key;
    bool owes_comma;
    bool is_empty;    /* the innermost container, at the last cut */
    bool is_finished; /* the outermost has closed */
    bool is_damaged;
    json_text rest; /* what was read after the last cut */
    size_t scanned; /* of that */
};

/* Makes the next piece in `text`, and returns whether another may follow. Past a limit, it sets the
 * input's refusal. */
bool json_cut(struct json_cutter *cutter, json_text *text, struct json_piece *piece);

/* Where the document begins: after any byte-order mark. */
size_t json_start(const char *text, size_t length);
