#include "frameworks/libraries.h"

#include "frameworks/list.h"
#include "util/text.h"

static bool holds(const struct named_library *library, const char *file, const char *function) {
    for (size_t i = 0; i < LIBRARY_PLACES_MAX && library->places[i].file; i++)
        if (contains(file, library->places[i].file) &&
            (!library->places[i].function || starts_with(function, library->places[i].function)))
            return true;
    return false;
}

enum library library_of(const char *file, const char *function) {
    unsigned number = 1;
    EACH_FRAMEWORK (framework)
        for (const struct named_library *at = framework->libraries; at && at->words.label;
             at++, number++)
            if (holds(at, file, function))
                return (enum library)number;
    return LIBRARY_NONE;
}

struct library_words library_words(enum library library) {
    unsigned number = 1;
    EACH_FRAMEWORK (framework)
        for (const struct named_library *at = framework->libraries; at && at->words.label; at++)
            if (number++ == library)
                return at->words;
    return (struct library_words){.label = ""};
}
