#include "read/kineto/json_reader.h"

#include "read/kineto/json_feed.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

struct reader {
    const struct json_handler *handler;
    struct json_keys keys;
    int depth;
    int key;
    bool is_finished;
};

static int take_key(struct reader *reader) {
    int key = reader->key;
    reader->key = 0;
    return key;
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    struct reader *reader = context;
    int key = json_keys_find(&reader->keys, (const char *)text, length);
    reader->key = key ? key : (int)reader->handler->key_count;
    return 1;
}

static int on_number(void *context, const char *text, size_t length) {
    struct reader *reader = context;
    reader->handler->value(reader->handler->context, reader->depth, take_key(reader), text, length);
    return 1;
}

static int on_string(void *context, const unsigned char *text, size_t length) {
    return on_number(context, (const char *)text, length);
}

static int on_null(void *context) {
    take_key(context);
    return 1;
}

static int on_boolean(void *context, int value) {
    (void)value;
    return on_null(context);
}

static int open_container(struct reader *reader, bool is_array) {
    return reader->handler->open(reader->handler->context, reader->depth++, take_key(reader),
                                 is_array);
}

static int on_object(void *context) {
    return open_container(context, false);
}

static int on_array(void *context) {
    return open_container(context, true);
}

static int on_close(void *context) {
    struct reader *reader = context;
    reader->handler->close(reader->handler->context, --reader->depth);
    reader->is_finished = reader->depth == 0;
    return 1;
}

static char *describe_excess(enum sieve_excess excess, int64_t offset) {
    if (excess == SIEVE_TOO_DEEP)
        return format_text("at byte %" PRId64 ", its nesting is deeper than the limit of %u levels",
                           offset, NESTING_MAX);
    return format_text("at byte %" PRId64 ", a string or number is longer than the limit of %u MiB",
                       offset, STRING_BYTES_MAX / MEBIBYTE);
}

/* Parses one chunk, which began at `offset`, and moves `ending` past its last sound container. */
static void parse(yajl_handle parser, const struct sieved *sieved, int64_t offset,
                  struct ending *ending) {
    size_t sound = sieved->marks.count;
    if (yajl_parse(parser, (const unsigned char *)sieved->text.items, sieved->text.count) !=
        yajl_status_ok) {
        size_t consumed = yajl_get_bytes_consumed(parser);
        sound = VEC_SEARCH(mark, &sieved->marks, mark->output >= consumed);
        ending->kind = ENDING_DAMAGED;
    }
    if (sound)
        ending->offset = offset + sieved->marks.items[sound - 1].input;
}

struct ending json_read(struct input *input, const struct json_handler *handler) {
    static const yajl_callbacks CALLBACKS = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_close};
    struct reader reader = {.handler = handler};
    json_keys_init(&reader.keys, handler->keys, handler->key_count);
    yajl_handle parser = yajl_alloc(&CALLBACKS, NULL, &reader);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    struct json_feed feed;
    json_feed_start(&feed, input, &reader.keys);
    struct ending ending = {0};
    for (bool was_last = false; !was_last && ending.kind == ENDING_WHOLE;) {
        const struct json_chunk *chunk = json_feed_next(&feed);
        parse(parser, &chunk->sieved, chunk->offset, &ending);
        was_last = chunk->is_last;
    }
    bool has_leftover = json_feed_stop(&feed);
    yajl_free(parser);
    if (ending.kind != ENDING_WHOLE) {
        /* How far past the damage the feed had got is a matter of chance. */
        free(input->refusal);
        input->refusal = NULL;
    } else if (feed.sieve.excess && !input->refusal) {
        input->refusal = describe_excess(feed.sieve.excess, feed.offset);
    } else if (input->ending.kind != ENDING_WHOLE) {
        ending.kind = input->ending.kind;
    } else if (!reader.is_finished || has_leftover) {
        ending.kind = reader.is_finished ? ENDING_DAMAGED : ENDING_CUT;
    }
    return ending;
}
