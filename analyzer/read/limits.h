/* Past these, a trace is refused. Real ones stay far inside them. */
#pragma once

#define MEBIBYTE (1U << 20)
#define NESTING_MAX 128U
#define STRING_BYTES_MAX (8 * MEBIBYTE)
/* A compressed file may expand to the allowance, plus the ratio times what has been read of it. */
#define EXPANSION_ALLOWANCE (64 * MEBIBYTE)
#define EXPANSION_RATIO_MAX 200
