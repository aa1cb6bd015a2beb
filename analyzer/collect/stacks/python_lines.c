#include "collect/stacks/python_lines.h"

#include "format.h"

#define UNKNOWN_LINE 0

/* Up to 3.9: each pair steps the offset, and then the line that holds from there on. */
static int64_t line_from_steps(const uint8_t *table, size_t bytes, int64_t line, uint64_t offset) {
    uint64_t position = 0;
    for (size_t i = 0; i + 1 < bytes; i += 2) {
        position += table[i];
        if (position > offset)
            return line;
        line += (int8_t)table[i + 1];
    }
    return bytes < CODE_LINE_TABLE_MAX ? line : UNKNOWN_LINE;
}

/* 3.10: each pair is the length of a range and the change of line for it. */
static int64_t line_from_ranges(const uint8_t *table, size_t bytes, int64_t line, uint64_t offset) {
    const int8_t no_line = -128;
    uint64_t end = 0;
    for (size_t i = 0; i + 1 < bytes; i += 2) {
        end += table[i];
        if ((int8_t)table[i + 1] != no_line)
            line += (int8_t)table[i + 1];
        if (end > offset)
            return line;
    }
    return UNKNOWN_LINE;
}

static int64_t signed_varint(const uint8_t *at, const uint8_t *end) {
    uint64_t value = 0;
    for (unsigned shift = 0; at < end && shift < 36; shift += 6) {
        value |= (uint64_t)(*at & 0x3f) << shift;
        if (!(*at++ & 0x40))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: only an entry's first byte has its top bit set, and holds its form and length. */
static int64_t line_from_locations(const uint8_t *table, size_t bytes, int64_t line,
                                   uint64_t offset) {
    enum { ONE_LINE_0 = 10, ONE_LINE_2 = 12, NO_COLUMNS = 13, LONG = 14 };
    uint64_t end = 0;
    for (size_t i = 0; i < bytes; i++) {
        if (!(table[i] & 0x80))
            continue;
        int form = (table[i] >> 3) & 15;
        if (form >= ONE_LINE_0 && form <= ONE_LINE_2)
            line += form - ONE_LINE_0;
        else if (form == NO_COLUMNS || form == LONG)
            line += signed_varint(table + i + 1, table + bytes);
        end += 2 * ((table[i] & 7U) + 1);
        if (end > offset)
            return line;
    }
    return UNKNOWN_LINE;
}

uint32_t python_line(uint32_t minor, const uint8_t *table, size_t bytes, int32_t first_line,
                     uint64_t offset) {
    int64_t line = minor < 10    ? line_from_steps(table, bytes, first_line, offset)
                   : minor == 10 ? line_from_ranges(table, bytes, first_line, offset)
                                 : line_from_locations(table, bytes, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : UNKNOWN_LINE;
}
