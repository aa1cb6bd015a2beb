#include "page/sections.h"

/* A job of many hosts can have a note for each. */
#define SENTENCES_MAX 100U

void page_write_list(json_writer json, const char *key, sentences list) {
    JSON_ARRAY(json, key);
    for (size_t i = 0; i < list.count; i++)
        if (i < SENTENCES_MAX / 2 || list.count - i <= SENTENCES_MAX / 2)
            json_string(json, NULL, list.items[i]);
        else if (i == SENTENCES_MAX / 2)
            json_string(json, NULL, "…");
}

void page_write_sentences(json_writer json, const char *key, sentences list) {
    page_write_list(json, key, list);
    texts_free(&list);
}

void page_write_causes(json_writer json, const char *key, const int64_t causes[CAUSE_COUNT]) {
    JSON_ARRAY(json, key);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (causes[cause] <= 0)
            continue;
        json_integer(json, NULL, cause);
        json_integer(json, NULL, causes[cause]);
    }
}
