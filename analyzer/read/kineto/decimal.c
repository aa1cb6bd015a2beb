#include "read/kineto/decimal.h"

#include "util/memory.h"

#define EXPONENT_MAX 100000000
#define UINT64_DIGITS 19

struct cursor {
    const char *at;
    const char *end;
};

static bool take(struct cursor *cursor, char wanted) {
    bool found = cursor->at < cursor->end && *cursor->at == wanted;
    cursor->at += found;
    return found;
}

static bool take_minus(struct cursor *cursor) {
    return !take(cursor, '+') && take(cursor, '-');
}

static int64_t take_digits(struct cursor *cursor) {
    const char *start = cursor->at;
    while (cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9')
        cursor->at++;
    return cursor->at - start;
}

static bool take_exponent(struct cursor *cursor, int64_t *exponent) {
    if (!take(cursor, 'e') && !take(cursor, 'E'))
        return true;
    bool negative = take_minus(cursor);
    const char *digits = cursor->at;
    int64_t count = take_digits(cursor);
    for (int64_t i = 0; i < count; i++)
        *exponent = MIN(*exponent * 10 + (digits[i] - '0'), EXPONENT_MAX);
    *exponent = negative ? -*exponent : *exponent;
    return count > 0;
}

/* `whole` is how many of the digits lie before the point, once it has been moved. */
static bool round_digits(struct cursor digits, int64_t whole, int64_t *value) {
    int64_t sum = 0;
    int first_dropped = 0;
    bool more_dropped = false;
    for (; digits.at < digits.end; digits.at++) {
        if (*digits.at == '.')
            continue;
        int digit = *digits.at - '0';
        if (whole > 0 && sum > DECIMAL_MAX / 10)
            return false;
        if (whole > 0)
            sum = sum * 10 + digit;
        else if (whole == 0)
            first_dropped = digit;
        else
            more_dropped |= digit != 0;
        whole--;
    }
    for (; whole > 0 && sum; whole--, sum *= 10)
        if (sum > DECIMAL_MAX / 10)
            return false;
    *value = sum + (first_dropped > 5 || (first_dropped == 5 && (more_dropped || sum % 2)));
    return *value <= DECIMAL_MAX;
}

/* Nearly every number in a trace is a few digits that need no rounding. */
static bool parse_plain(const char *text, size_t length, int shift, int64_t *value) {
    uint64_t sum = 0;
    size_t point = length;
    for (size_t i = 0; i < length; i++) {
        unsigned digit = (unsigned)(text[i] - '0');
        if (digit <= 9)
            sum = sum * 10 + digit;
        else if (text[i] == '.' && i && point == length)
            point = i;
        else
            return false;
    }
    int64_t zeroes = shift - (point < length ? (int64_t)(length - point - 1) : 0);
    if (!length || zeroes < 0 || (int64_t)point + shift > UINT64_DIGITS)
        return false;
    for (; zeroes; zeroes--)
        sum *= 10;
    if (sum <= DECIMAL_MAX)
        *value = (int64_t)sum;
    return sum <= DECIMAL_MAX;
}

bool decimal_parse(const char *text, size_t length, int shift, int64_t *value) {
    if (parse_plain(text, length, shift, value))
        return true;
    struct cursor cursor = {text, text + length};
    while (take(&cursor, ' '))
        continue;
    bool negative = take_minus(&cursor);
    struct cursor digits = cursor;
    int64_t whole = take_digits(&cursor);
    int64_t decimals = take(&cursor, '.') ? take_digits(&cursor) : 0;
    digits.end = cursor.at;
    int64_t exponent = 0;
    if (whole + decimals == 0 || !take_exponent(&cursor, &exponent))
        return false;
    while (take(&cursor, ' '))
        continue;
    int64_t magnitude = 0;
    if (cursor.at != cursor.end || !round_digits(digits, whole + exponent + shift, &magnitude))
        return false;
    *value = negative ? -magnitude : magnitude;
    return true;
}
