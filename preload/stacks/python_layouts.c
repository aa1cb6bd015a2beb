/* Offsets for 64-bit CPython with the interpreter lock. The tests compare each row with that
 * version's own headers. */
#include "stacks/python_layouts.h"

#include <stdlib.h>
#include <string.h>

// clang-format off
static const struct python_layout LAYOUTS[] = {
    /*      thread state        frame                    code                          string
     * minor frame cframe id    previous code instr owner file name line table bytecode ascii wide flags gc */
    {8,      24,   -1,    176,  24,      32,  104,  0,    104, 112, 40,  120,  0,       48,   72,  36,   0, 0},
    {9,      24,   -1,    176,  24,      32,  104,  0,    104, 112, 40,  120,  0,       48,   72,  36,   0, 0},
    {10,     24,   -1,    176,  24,      32,  96,   0,    104, 112, 40,  120,  0,       48,   72,  36,   0, 0},
    {11,     56,   8,     152,  48,      32,  56,   0,    112, 120, 72,  136,  184,     48,   72,  48,   0, 0},
    {12,     56,   0,     136,  8,       0,   56,   70,   112, 120, 68,  136,  192,     40,   56,  48,   0, 0},
    {13,     72,   -1,    152,  8,       0,   56,   70,   112, 120, 68,  136,  200,     40,   56,  48,   0, 0},
    {14,     72,   -1,    152,  8,       0,   56,   74,   112, 120, 68,  136,  208,     40,   56,  48,   88, 656},
};
// clang-format on

const struct python_layout *python_layout_for(const char *version) {
    if (strncmp(version, "3.", 2) != 0)
        return NULL;
    char *rest = NULL;
    unsigned long minor = strtoul(version + 2, &rest, 10);
    /* Layouts still move in alphas and betas. */
    if (rest[0] != '.' || strncmp(rest, ".0a", 3) == 0 || strncmp(rest, ".0b", 3) == 0)
        return NULL;
    for (size_t i = 0; i < sizeof LAYOUTS / sizeof LAYOUTS[0]; i++)
        if (LAYOUTS[i].minor == minor)
            return &LAYOUTS[i];
    return NULL;
}
