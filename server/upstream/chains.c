// The chains that accounts can be paid on.
#include "common/memory.h"
#include "server/upstream/upstream.h"

const struct upstream_kind *upstream_kind_of_chain(const char *chain, struct error *error) {
    static const struct upstream_kind *const kinds[] = {&quantus_upstream, &siad_upstream,
                                                        &bitcoin_upstream, &devnet_upstream};
    const char *names[COUNT_OF(kinds) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        names[i] = kinds[i]->chain;
    unsigned index;
    return choice_parse(chain, names, &index, error) ? kinds[index] : NULL;
}

bool upstream_check_payee(const char *chain, const char *address, struct error *error) {
    const struct upstream_kind *kind = upstream_kind_of_chain(chain, error);
    if (!kind)
        return fail(error, "chain %s", error->message);
    if (!*address)
        return true;
    if (!kind->check_address)
        return fail(error, "the %s has no addresses", kind->chain);
    return kind->check_address(address, error) || fail(error, "address %s", error->message);
}
