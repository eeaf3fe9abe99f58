#include "proto/coin.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/memory.h"

#define DIGITS "0123456789"

const struct coin coins[COINS] = {
    {"quantus", "QTC", 12, .format = WALLET_QUANTUS},
    {"sia", "SC", 24, .format = WALLET_CSV},
    {"quark", "QRK", 5, .varies = true, .format = WALLET_SENDMANY},
    {"devnet", "DEV", 12, .format = WALLET_CSV},
};

static const char zeros[DECIMALS_MAX + 1] = "000000000000000000000000000000";

const struct coin *coin_of(const char *chain) {
    for (const struct coin *coin = coins; coin < coins + COINS; coin++)
        if (strcasecmp(coin->chain, chain) == 0)
            return coin;
    return NULL;
}

uint128 coin_least_payment(const struct coin *coin) {
    uint128 units = 1;
    for (unsigned place = DECIMALS_MIN; place < coin->decimals; place++)
        units *= 10;
    return units;
}

struct coin_text coin_number(const struct coin *coin, const char *units) {
    const char *digits = units + (*units == '-');
    int count = (int)strnlen(digits, 50), decimals = (int)coin->decimals;
    int whole = MAX(count - decimals, 0);
    struct coin_text result;
    char *end =
        result.text + snprintf(result.text, sizeof result.text, "%s%s%.*s.%.*s%.*s",
                               digits > units ? "-" : "", whole ? "" : "0", whole, digits,
                               MAX(decimals - count, 0), zeros, count - whole, digits + whole);
    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return result;
}

struct coin_text coin_text(const struct coin *coin, const char *units) {
    struct coin_text result = coin_number(coin, units);
    size_t used = strlen(result.text);
    snprintf(result.text + used, sizeof result.text - used, " %s", coin->symbol);
    return result;
}

bool coin_number_parse(const struct coin *coin, const char *text, uint128 *units,
                       struct error *error) {
    size_t whole = strspn(text, DIGITS);
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, DIGITS);
    if (fraction[places] || whole + places == 0)
        return fail(error, "must be a number such as 0.62");
    while (places > 0 && fraction[places - 1] == '0')
        places--;
    if (places > coin->decimals)
        return fail(error, "has more than the %u decimals of %s", coin->decimals, coin->symbol);
    char digits[128];
    int length = snprintf(digits, sizeof digits, "%.*s%.*s%.*s", (int)whole, text, (int)places,
                          fraction, (int)(coin->decimals - places), zeros);
    return (length < (int)sizeof digits && amount_parse(digits, units, error)) ||
           fail(error, "is too large");
}

static const struct coin *find_symbol(const char *symbol, const struct coin known[COINS]) {
    for (const struct coin *coin = known; coin < known + COINS; coin++)
        if (strcasecmp(coin->symbol, symbol) == 0)
            return coin;
    return NULL;
}

bool typed_amount_parse(const char *text, const struct coin known[COINS],
                        struct typed_amount *amount, struct error *error) {
    char copy[128];
    COPY_TEXT(copy, text);
    char *number = text_trim(copy);
    *amount = (struct typed_amount){.negative = *number == '-'};
    number += *number == '-' || *number == '+';
    char *end = number + strspn(number, DIGITS "."), *symbol = end + strspn(end, " ");
    if (strchr(number, ','))
        return fail(error, "has a comma, which could mean decimals or thousands: write 1234.5");
    if (!*symbol && strchr(number, '.'))
        return fail(error, "needs its coin, as in %sQTC: a bare number is base units", number);
    if (end == number || (*symbol && !(amount->coin = find_symbol(symbol, known))))
        return fail(error, "must be coins, as in 0.62QTC, 5SC or 1.5QRK, or else base units");
    *end = '\0';
    return amount->coin ? coin_number_parse(amount->coin, number, &amount->units, error)
                        : amount_parse(number, &amount->units, error);
}
