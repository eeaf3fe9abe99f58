// Events are found by name, as their numbers change with the runtime. Every record is walked by its
// type: users choose what some events hold, so a search for bytes could be fooled.
#include "server/upstream/quantus/reward.h"

#include <string.h>

#include "common/memory.h"
#include "kernels/bytes.h"

enum { ACCOUNT_SIZE = 32 };

// Other events, such as FeesCollected and Minted, tell of this same money again.
static const struct income {
    const char *pallet, *event, *field;
    uint64_t step; // A finer part than this cannot be withdrawn.
    bool in_every_block;
} incomes[] = {
    {"MiningRewards", "MinerRewarded", "reward", 1, true},
    {"Wormhole", "MinerVolumeFeePaid", "amount", 10000000000, false},
};

struct walk {
    const struct scale_registry *registry;
    struct scale_reader reader;
    const uint8_t *miner;
    uint128 sum;
    bool rewarded;
};

static const struct scale_field *field_at(const struct walk *walk, struct scale_span fields,
                                          uint32_t index) {
    return &walk->registry->fields[fields.first + index];
}

// Steps over a value. Returns its bytes if it had that many.
static const uint8_t *take_value(struct walk *walk, uint32_t type, size_t size) {
    const uint8_t *start = walk->reader.next;
    scale_skip(walk->registry, type, &walk->reader);
    return !walk->reader.fault && (size_t)(walk->reader.next - start) == size ? start : NULL;
}

static void add_income(struct walk *walk, const struct income *income, const uint8_t *miner,
                       const uint8_t *amount) {
    uint128 value = (uint128)load_le64(&amount[8]) << 64 | load_le64(amount);
    if (walk->miner && memcmp(walk->miner, miner, ACCOUNT_SIZE) != 0)
        scale_refuse(&walk->reader, "they pay more than one miner");
    if (__builtin_add_overflow(walk->sum, value - value % income->step, &walk->sum))
        scale_refuse(&walk->reader, "their sum takes more than 128 bits");
    walk->miner = miner;
    walk->rewarded |= income->in_every_block;
}

static void read_income(struct walk *walk, const struct income *income, struct scale_span fields) {
    const uint8_t *miner = NULL, *amount = NULL;
    for (uint32_t i = 0; i < fields.count && !walk->reader.fault; i++) {
        const struct scale_field *field = field_at(walk, fields, i);
        const struct scale_type *type = &walk->registry->types[field->type];
        bool is_u128 = type->kind == SCALE_PRIMITIVE && type->primitive == SCALE_U128;
        if (scale_name_is(field->name, "miner"))
            miner = take_value(walk, field->type, ACCOUNT_SIZE);
        else if (scale_name_is(field->name, income->field) && is_u128)
            amount = take_value(walk, field->type, sizeof(uint128));
        else
            scale_skip(walk->registry, field->type, &walk->reader);
    }
    if (miner && amount)
        add_income(walk, income, miner, amount);
    else
        scale_refuse(&walk->reader, "a reward lacks a miner of 32 bytes or an amount of 128 bits");
}

// An event is an enum of pallets, each of which holds the enum of its own events.
static void read_event(struct walk *walk, uint32_t type) {
    const struct scale_variant *pallet = scale_variant(walk->registry, type, &walk->reader);
    if (!pallet || pallet->fields.count != 1) {
        scale_refuse(&walk->reader, "a pallet does not hold one enum of events");
        return;
    }
    const struct scale_variant *event =
        scale_variant(walk->registry, field_at(walk, pallet->fields, 0)->type, &walk->reader);
    if (!event)
        return;
    for (const struct income *income = incomes; income < incomes + COUNT_OF(incomes); income++) {
        if (scale_name_is(pallet->name, income->pallet) &&
            scale_name_is(event->name, income->event)) {
            read_income(walk, income, event->fields);
            return;
        }
    }
    for (uint32_t i = 0; i < event->fields.count && !walk->reader.fault; i++)
        scale_skip(walk->registry, field_at(walk, event->fields, i)->type, &walk->reader);
}

static void read_record(struct walk *walk, struct scale_span fields) {
    for (uint32_t i = 0; i < fields.count && !walk->reader.fault; i++) {
        const struct scale_field *field = field_at(walk, fields, i);
        if (scale_name_is(field->name, "event"))
            read_event(walk, field->type);
        else
            scale_skip(walk->registry, field->type, &walk->reader);
    }
}

// The type frame_system::EventRecord, or NULL unless there is just one. It must have fields, or any
// number of records would fit in no bytes.
static const struct scale_type *find_record_type(const struct scale_registry *registry) {
    const struct scale_type *found = NULL;
    for (size_t id = 0; id < registry->type_count; id++) {
        const struct scale_type *type = &registry->types[id];
        if (!scale_name_is(type->module, "frame_system") ||
            !scale_name_is(type->name, "EventRecord"))
            continue;
        if (found || type->kind != SCALE_STRUCT || type->members.count == 0)
            return NULL;
        found = type;
    }
    return found;
}

bool reward_from_events(const struct scale_registry *registry, const uint8_t *events, size_t size,
                        uint128 *reward, struct error *error) {
    const struct scale_type *record = find_record_type(registry);
    if (!record)
        return fail(error, "the metadata does not describe one frame_system::EventRecord");
    struct walk walk = {registry, scale_reader(events, size)};
    for (uint32_t count = scale_count(&walk.reader); count > 0 && !walk.reader.fault; count--)
        read_record(&walk, record->members);
    if (walk.reader.left > 0)
        scale_refuse(&walk.reader, "bytes are left after the last of them");
    if (!walk.rewarded)
        scale_refuse(&walk.reader, "none of them is MiningRewards.MinerRewarded");
    if (walk.reader.fault)
        return fail(error, "the block's events give no reward: %s", walk.reader.fault);
    *reward = walk.sum;
    return true;
}
