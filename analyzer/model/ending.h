#ifndef GPUWHY_MODEL_ENDING_H
#define GPUWHY_MODEL_ENDING_H

#include <stdint.h>

enum ending_kind { ENDING_WHOLE, ENDING_GROWING, ENDING_CUT, ENDING_DAMAGED };

/* Why the reading of an input stopped, and after how many bytes: -1 if that is not known. */
struct ending {
    enum ending_kind kind;
    int64_t offset;
};

#endif
