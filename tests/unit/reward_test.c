// Reading a Quantus block's reward from its events.
#include "tests/unit/vectors.h"

#include "common/memory.h"
#include "server/upstream/quantus/chain.h"
#include "server/upstream/quantus/reward.h"

// A runtime small enough to write out. Counts and ids are compacts, so each is times four.
#define NO_PATH "\0"
#define NO_DOCS "\0"
#define TYPE(id, path, body) id path "\0" body NO_DOCS
#define FIELD(name, type) "\1" name type "\0" NO_DOCS
#define UNNAMED(type) "\0" type "\0" NO_DOCS
#define VARIANT(name, fields, index) name fields index NO_DOCS
#define PAID(amount, type) "\10" FIELD("\24miner", "\10") FIELD("\30" amount, type)

// clang-format off
static const char metadata[] = "meta\16" "\50"
    TYPE("\0", NO_PATH, "\5\3")                   // u8
    TYPE("\4", NO_PATH, "\5\7")                   // u128
    TYPE("\10", NO_PATH, "\3" "\40\0\0\0" "\0")   // An account
    TYPE("\14", NO_PATH, "\4" "\0")               // ()
    TYPE("\20", NO_PATH, "\2" "\14")              // A list of those
    TYPE("\24", NO_PATH, "\2" "\24")              // A list of itself
    TYPE("\30", NO_PATH, "\1" "\14" VARIANT("\64MinerRewarded", PAID("reward", "\4"), "\7")
                                    VARIANT("\20Void", "\4" UNNAMED("\20"), "\10")
                                    VARIANT("\20Deep", "\4" UNNAMED("\24"), "\11"))
    TYPE("\34", NO_PATH, "\1" "\10" VARIANT("\110MinerVolumeFeePaid", PAID("amount", "\4"), "\1")
                                    VARIANT("\110MinerVolumeFeePaid", PAID("amount", "\0"), "\2"))
    TYPE("\40", NO_PATH, "\1" "\10" VARIANT("\64MiningRewards", "\4" UNNAMED("\30"), "\3")
                                    VARIANT("\40Wormhole", "\4" UNNAMED("\34"), "\5"))
    TYPE("\44", "\10" "\60frame_system" "\54EventRecord", "\0" "\4" FIELD("\24event", "\40"));
// clang-format on

#define MINER "1111111111111111111111111111111111111111111111111111111111111111"
#define OTHER "2222222222222222222222222222222222222222222222222222222222222222"
#define FIVE "05000000000000000000000000000000"
#define MOST "ffffffffffffffffffffffffffffffff"
#define NEARLY_TWO_CENTS "ffc717a8040000000000000000000000"

// The reward, or else the error.
static struct error read_reward(const void *types, size_t types_size, const uint8_t *events,
                                size_t size) {
    struct scale_registry registry;
    struct error error;
    uint128 reward;
    if (scale_registry_read(&registry, types, types_size, &error) &&
        reward_from_events(&registry, events, size, &reward, &error))
        error_set(&error, "%s", amount_text(reward).text);
    scale_registry_destroy(&registry);
    return error;
}

static struct error reward_of(const char *hex) {
    uint8_t events[512];
    parse(hex, events, strlen(hex) / 2);
    return read_reward(metadata, sizeof metadata - 1, events, strlen(hex) / 2);
}

static void rewards_add_up_and_volume_fees_are_rounded_down(void **state) {
    assert_string_equal(reward_of("040307" MINER FIVE).message, "5");
    assert_string_equal(reward_of("080307" MINER FIVE "0307" MINER FIVE).message, "10");
    assert_string_equal(reward_of("080501" MINER NEARLY_TWO_CENTS "0307" MINER FIVE).message,
                        "10000000005");
}

static void a_reward_that_is_in_any_doubt_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"00", "none of them"},
        {"040501" MINER FIVE, "none of them"},
        {"040307" MINER FIVE "00", "bytes are left"},
        {"080307" MINER FIVE, "end too soon"},
        {"080307" MINER FIVE "0307" OTHER FIVE, "more than one miner"},
        {"080307" MINER FIVE "0307" MINER MOST, "more than 128 bits"},
        {"080307" MINER FIVE "0502" MINER "05", "an amount of 128 bits"},
        {"040306", "no variant"},
        {"040308feffffff", "too many parts"},
        {"03ffffffff", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(reward_of(cases[i][0]).message, cases[i][1]);
}

static void a_value_may_not_nest_without_end(void **state) {
    uint8_t events[200] = {4, 3, 9};
    memset(&events[3], 4, sizeof events - 4);
    assert_contains(read_reward(metadata, sizeof metadata - 1, events, sizeof events).message,
                    "too deep");
}

static void metadata_that_is_cut_short_or_too_new_is_refused(void **state) {
    const uint8_t events[] = {0};
    for (size_t size = 0; size < sizeof metadata - 1; size++)
        assert_contains(read_reward(metadata, size, events, 1).message, "the metadata");
    assert_contains(read_reward("meta\21\0", 6, events, 1).message, "version 17");
    assert_contains(read_reward("meta\16\0", 6, events, 1).message, "EventRecord");
}

static void check_vector(const char *metadata_name, const cJSON *vector, const char *field) {
    static uint8_t types[1 << 20];
    char path[4096];
    snprintf(path, sizeof path, "%s/quantus/%s", getenv("ADIT_VECTORS"), metadata_name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t types_size = fread(types, 1, sizeof types, file), size;
    fclose(file);
    uint8_t *events = chain_bytes_decode(json_find(vector, "events"), &size);
    assert_string_equal(read_reward(types, types_size, events, size).message,
                        text_of(vector, field));
    assert_contains(read_reward(types, types_size, events, size - 1).message, "end too soon");
    free(events);
}

static void check_block(const cJSON *block) {
    check_vector("metadata-spec126-v14.scale", block, "expected.reward");
    check_vector("metadata-spec126-v15.scale", block, "expected.reward");
}

static void the_real_runtimes_blocks_give_their_rewards(void **state) {
    cJSON *blocks = read_vectors("quantus/blocks-spec126.json");
    check_each(blocks, "blocks", check_block);
    cJSON_Delete(blocks);
    cJSON *synthetic = read_vectors("quantus/events-synthetic-spec142.json");
    check_vector("metadata-spec142-v16.scale", synthetic, "reward");
    cJSON_Delete(synthetic);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rewards_add_up_and_volume_fees_are_rounded_down),
        cmocka_unit_test(a_reward_that_is_in_any_doubt_is_refused),
        cmocka_unit_test(a_value_may_not_nest_without_end),
        cmocka_unit_test(metadata_that_is_cut_short_or_too_new_is_refused),
        cmocka_unit_test(the_real_runtimes_blocks_give_their_rewards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
