#include "render/json/members.h"

void json_site(json_writer json, const char *key, struct site site) {
    if (!site.file) {
        json_null(json, key);
        return;
    }
    json_open_object(json, key);
    json_string(json, "file", site.file);
    json_integer_if(json, "line", site.line, site.line);
    json_string(json, "function", site.function);
    json_close_object(json);
}

void json_real_if(json_writer json, const char *key, bool is_known, double value) {
    if (is_known)
        json_real(json, key, value);
    else
        json_null(json, key);
}

void json_new_text(json_writer json, const char *key, char *text) {
    json_string(json, key, text);
    free(text);
}

void json_sentences(json_writer json, const char *key, const sentences *list) {
    json_open_array(json, key);
    VEC_EACH (sentence, list)
        json_string(json, NULL, *sentence);
    json_close_array(json);
}
