#include "render/language.h"

const char *tr(const char *english) {
    return english;
}

const char *language_code(void) {
    return "en";
}

bool language_choose(const char *code) {
    return code[0] == 'e';
}

void language_choose_from_environment(void) {}
