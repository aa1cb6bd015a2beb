/* The user's choices on how a report is shown. */
#ifndef GPUWHY_RENDER_STYLE_H
#define GPUWHY_RENDER_STYLE_H

#include <stdbool.h>

struct style {
    double price;         /* of one GPU for an hour; 0 if none was given */
    const char *currency; /* the text before the price's digits, or empty */
    bool redacts;
};

#endif
