#include "checker/scan.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

struct span scan_bytes(struct span *text, size_t size)
{
    struct span taken = {text->data, size};
    if (size > 0)
        *text = (struct span){text->data + size, text->size - size};
    return taken;
}

struct span scan_space(struct span *text)
{
    size_t size = 0;
    while (size < text->size && scan_is_space(text->data[size]))
        size++;
    return scan_bytes(text, size);
}

struct span scan_token(struct span *text)
{
    scan_space(text);
    size_t size = 0;
    while (size < text->size && !scan_is_space(text->data[size]))
        size++;
    return scan_bytes(text, size);
}

struct span scan_line(struct span *text)
{
    const char *newline = text->size > 0 ? memchr(text->data, '\n', text->size) : NULL;
    struct span line = scan_bytes(text, newline ? (size_t)(newline - text->data) : text->size);
    if (newline)
        scan_bytes(text, 1);
    if (line.size > 0 && line.data[line.size - 1] == '\r')
        line.size--;
    return line;
}

static struct span scan_digits(struct span *text)
{
    size_t size = 0;
    while (size < text->size && is_digit(text->data[size]))
        size++;
    return scan_bytes(text, size);
}

static bool scan_byte(struct span *text, char byte)
{
    if (text->size == 0 || text->data[0] != byte)
        return false;
    scan_bytes(text, 1);
    return true;
}

/* One pass over the bytes: a path of 13913 has up to 100,001 numbers. */
bool scan_integer(struct span *text, int64_t *ret_value)
{
    scan_space(text);
    struct span rest = *text;
    bool negative = scan_byte(&rest, '-');
    uint64_t magnitude = 0;
    size_t digits = 0;
    for (; digits < rest.size && is_digit(rest.data[digits]); digits++)
        magnitude = magnitude * 10 + (uint64_t)(rest.data[digits] - '0');

    /* Nineteen digits cannot wrap around. */
    if (digits == 0 || digits > 19 || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    if (digits < rest.size && !scan_is_space(rest.data[digits]))
        return false;
    if (rest.data[0] == '0' && (digits > 1 || negative))
        return false;
    *ret_value = (int64_t)(negative ? 0 - magnitude : magnitude);
    *text = (struct span){rest.data + digits, rest.size - digits};
    return true;
}

enum check_verdict scan_explain_integer(struct span text, const char *what,
                                        struct check_reason *why)
{
    struct span token = scan_token(&text);
    if (token.size == 0)
        return check_wrong(why, "expected %s, found nothing", what);

    struct span rest = token;
    scan_byte(&rest, '-');
    struct span digits = scan_digits(&rest);
    const char *fault = digits.size == 0 || rest.size > 0 ? "is not an integer"
                        : digits.data[0] == '0'           ? "is not how to write an integer"
                                                          : "does not fit in 64 bits";
    return check_wrong(why, "expected %s, found %s, which %s", what, check_quote(token).text,
                       fault);
}

bool scan_bounded(struct span *text, const char *what, int64_t low, int64_t high,
                  int64_t *ret_value, struct check_reason *why)
{
    int64_t value;
    if (!scan_integer(text, &value)) {
        scan_explain_integer(*text, what, why);
        return false;
    }
    if (value < low || value > high) {
        check_wrong(why, "%s is %" PRId64 ", which is outside %" PRId64 "..%" PRId64, what, value,
                    low, high);
        return false;
    }
    *ret_value = value;
    return true;
}

bool scan_end(struct span text, const char *what, struct check_reason *why)
{
    struct span token = scan_token(&text);
    if (token.size > 0)
        check_wrong(why, "extra text after %s: %s", what, check_quote(token).text);
    return token.size == 0;
}

bool scan_layout(struct span text, const size_t *counts, struct check_reason *why)
{
    for (size_t i = 0; counts[i] > 0; i++) {
        struct span line = scan_line(&text);
        size_t found = 0;
        while (scan_token(&line).size > 0)
            found++;
        if (found != counts[i]) {
            check_wrong(why, "line %zu: expected %zu number%s, found %zu", i + 1, counts[i],
                        counts[i] == 1 ? "" : "s", found);
            return false;
        }
    }
    return true;
}

/* digits x 10^exponent. Digits past those kept are far below a double's precision. */
struct decimal {
    char digits[80];
    int count;
    int64_t exponent;
};

static void decimal_append(struct decimal *number, struct span digits)
{
    for (size_t i = 0; i < digits.size; i++) {
        if (number->count == sizeof number->digits)
            number->exponent++;
        else if (number->count > 0 || digits.data[i] != '0')
            number->digits[number->count++] = digits.data[i];
    }
}

static double decimal_value(const struct decimal *number)
{
    /* Both parts are exact as doubles, so one operation rounds just as strtod would. */
    if (number->count <= 15 && number->exponent <= 0 && number->exponent >= -22) {
        int64_t whole = 0;
        for (int i = 0; i < number->count; i++)
            whole = whole * 10 + (number->digits[i] - '0');
        double scale = 1;
        for (int64_t i = number->exponent; i < 0; i++)
            scale *= 10;
        return (double)whole / scale;
    }
    /* With no decimal point, the locale has no say. */
    char text[sizeof number->digits + 32];
    snprintf(text, sizeof text, "0%.*se%" PRId64, number->count, number->digits, number->exponent);
    return strtod(text, NULL);
}

static bool scan_is_negative(struct span *text)
{
    return !scan_byte(text, '+') && scan_byte(text, '-');
}

static bool scan_exponent(struct span *text, int64_t *ret_exponent)
{
    bool negative = scan_is_negative(text);
    struct span digits = scan_digits(text);
    int64_t exponent = 0;
    for (size_t i = 0; i < digits.size && exponent < INT64_MAX / 100; i++)
        exponent = exponent * 10 + (digits.data[i] - '0');
    *ret_exponent = negative ? -exponent : exponent;
    return digits.size > 0;
}

bool scan_real(struct span token, double *ret_value)
{
    bool negative = scan_is_negative(&token);
    struct span whole = scan_digits(&token);
    struct span fraction = scan_byte(&token, '.') ? scan_digits(&token) : (struct span){0};
    struct decimal number = {0};
    if ((scan_byte(&token, 'e') || scan_byte(&token, 'E')) &&
        !scan_exponent(&token, &number.exponent))
        return false;
    if (whole.size + fraction.size == 0 || token.size > 0)
        return false;

    decimal_append(&number, whole);
    decimal_append(&number, fraction);
    number.exponent -= (int64_t)fraction.size;
    double value = decimal_value(&number);
    if (isinf(value))
        return false;
    *ret_value = negative ? -value : value;
    return true;
}
