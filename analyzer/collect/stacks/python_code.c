#include "collect/stacks/python_code.h"

#include "collect/stacks/python_lines.h"

static char *put_utf8(char *out, uint32_t character) {
    /* Python keeps the undecodable bytes of a path as these surrogates. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out++ = (char)character;
        return out;
    }
    int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *out++ = (char)((0xff80U >> following) | ((character >> (6 * following)) & 0x3f));
    while (following--)
        *out++ = (char)(0x80 | ((character >> (6 * following)) & 0x3f));
    return out;
}

static uint32_t add_string(struct writer *writer, const uint8_t *data, uint32_t bytes,
                           uint32_t width) {
    char text[CODE_TEXT_MAX * 2 + 1];
    char *out = text;
    bool valid = bytes <= CODE_TEXT_MAX && (width == 1 || width == 2 || width == 4);
    for (uint32_t at = 0; valid && at + width <= bytes; at += width) {
        uint32_t character = 0;
        memcpy(&character, data + at, width);
        out = put_utf8(out, character);
    }
    *out = '\0';
    return writer_string(writer, text);
}

uint32_t python_codes_add(struct python_codes *codes, struct writer *writer, uint32_t minor,
                          const struct record_code *record, const uint8_t *text) {
    size_t names = (size_t)record->file_bytes + record->name_bytes;
    uint64_t key = hash_words(hash_bytes(text, names + record->table_bytes),
                              pair_key(minor, (uint32_t)record->first_line));
    uint32_t id = map_get(&codes->by_content, key);
    if (id)
        return id;
    struct python_code code = {
        .file = add_string(writer, text, record->file_bytes, record->file_width),
        .function =
            add_string(writer, text + record->file_bytes, record->name_bytes, record->name_width),
        .first_line = record->first_line,
        .table_bytes = record->table_bytes,
        .minor = minor,
        .table = copy_bytes(text + names, record->table_bytes),
    };
    id = (uint32_t)VEC_PUSH(&codes->codes, code) + 1;
    map_put(&codes->by_content, key, id);
    return id;
}

uint32_t python_codes_frame(struct python_codes *codes, struct writer *writer, uint32_t id,
                            uint64_t offset) {
    uint64_t key = pair_key(id, (uint32_t)offset);
    uint32_t frame = map_get(&codes->frames, key);
    if (!frame) {
        const struct python_code *code = &codes->codes.items[id - 1];
        uint32_t line =
            python_line(code->minor, code->table, code->table_bytes, code->first_line, offset);
        frame = writer_frame(writer,
                             (struct frame){code->file, code->function, line, 0, FRAME_IS_CODE});
        map_put(&codes->frames, key, frame);
    }
    return frame;
}

void python_codes_free(struct python_codes *codes) {
    VEC_EACH (code, &codes->codes)
        free(code->table);
    VEC_FREE(&codes->codes);
    map_free(&codes->by_content);
    map_free(&codes->frames);
}
