#include "render/language.h"

const char *tr(const char *english) {
    return english;
}

const char *language_code(void) {
    return "en";
}
