#include "text/style.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRICE_MAX 1e9

struct style *style_chosen(void) {
    static struct style style;
    return &style;
}

bool style_set_price(const char *text) {
    struct style *style = style_chosen();
    size_t prefix = strcspn(text, "0123456789.-");
    char *end = NULL;
    double price = strtod(text + prefix, &end);
    /* Only a sign may follow, so that 2,50 and 2k are not taken for 2. */
    bool has_suffix = !prefix && (!strcmp(end, "$") || !strcmp(end, "€") || !strcmp(end, "元"));
    if ((*end && !has_suffix) || !(price > 0 && price < PRICE_MAX) ||
        prefix >= sizeof style->currency)
        return false;
    style->price = price;
    if (has_suffix)
        snprintf(style->currency, sizeof style->currency, "%s", strcmp(end, "元") ? end : "¥");
    else
        snprintf(style->currency, sizeof style->currency, "%.*s", (int)prefix, text);
    return true;
}

void style_set_tone(FILE *out, enum tone tone) {
    static const char *const CODES[] = {
        [TONE_PLAIN] = "0", [TONE_STRONG] = "1", [TONE_GOOD] = "32", [TONE_BAD] = "33"};
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if (!(refusal && refusal[0]) && terminal && strcmp(terminal, "dumb") != 0 &&
        isatty(fileno(out)))
        fprintf(out, "\033[%sm", CODES[tone]);
}
