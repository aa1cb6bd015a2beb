/* The user's choices on how a report is shown. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define ENV_PRICE "GPUWHY_PRICE"

struct style {
    double price;      /* of one GPU for an hour; 0 if none was given */
    char currency[16]; /* the text before the price's digits */
    bool redacts;
    bool is_verbose;
};

/* Like the language, it holds for the whole process. */
struct style *style_chosen(void);

/* Reads "2.5", "$2.50" or "¥18". Returns false, and changes nothing, if it is no price. */
bool style_set_price(const char *text);

enum tone { TONE_PLAIN, TONE_STRONG, TONE_GOOD, TONE_BAD };

/* Does nothing unless `out` is a terminal on which the user allows colour. */
void style_set_tone(FILE *out, enum tone tone);
