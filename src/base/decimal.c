#include "base/decimal.h"

#include <string.h>

size_t mq_decimal_write(char *out, uint64_t number) {
    char digits[MQ_DIGITS_MAX];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number != 0);
    memcpy(out, digits + start, sizeof digits - start);
    return sizeof digits - start;
}

mq_item mq_decimal_item(char digits[MQ_DIGITS_MAX], uint64_t number) {
    return (mq_item){.bytes = digits, .length = mq_decimal_write(digits, number)};
}

mq_item mq_decimal_list(char *text, const uint64_t *numbers, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length += mq_decimal_write(text + length, numbers[i]);
        text[length++] = ' ';
    }
    return (mq_item){.bytes = text, .length = length};
}

void mq_decimal_append(mq_buffer *text, const uint64_t *numbers, size_t count) {
    char digits[MQ_DECIMALS_SIZE(1)];
    for (size_t i = 0; i < count; i++)
        mq_buffer_append(text, digits, mq_decimal_list(digits, &numbers[i], 1).length);
}

bool mq_decimal_read(mq_text *text, uint64_t *number) {
    size_t at = 0;
    uint64_t value = 0;
    for (; at < text->length && text->bytes[at] >= '0' && text->bytes[at] <= '9'; at++) {
        const uint64_t digit = (uint64_t)(text->bytes[at] - '0');
        if (value > (UINT64_MAX - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    if (at == 0)
        return false;
    while (at < text->length && text->bytes[at] == ' ')
        at++;
    *text = (mq_text){text->bytes + at, text->length - at};
    *number = value;
    return true;
}

bool mq_decimal_read_list(mq_text *text, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!mq_decimal_read(text, &numbers[i]))
            return false;
    return true;
}

bool mq_decimal_value(const mq_item *item, uint64_t *number) {
    mq_text text = {item->bytes, item->length};
    return mq_decimal_read(&text, number) && text.length == 0;
}
