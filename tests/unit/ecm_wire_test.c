// Stage 2 and declining, in the messages between a factoring worker and its server.
#include "proto/ecm/results.h"
#include "tests/unit/testing.h"

static cJSON *parse(const char *text) {
    struct error error;
    cJSON *json;
    assert_succeeds((json = json_parse(text, strlen(text), &error)));
    return json;
}

static void a_request_names_its_stage_2_only_if_it_has_one(void **state) {
    struct batch_request sent = {"rig", {{256, 8}}, 1}, read;
    for (sent.stage2 = 0; sent.stage2 < 3; sent.stage2++) {
        struct error error;
        cJSON *json = batch_request_encode(&sent);
        assert_int_equal(json_find(json, "stage2") != NULL, sent.stage2 > 0);
        assert_succeeds(batch_request_decode(json, &read, &error));
        assert_int_equal(read.stage2, sent.stage2);
        cJSON_Delete(json);
    }
}

static void b2_is_none_or_above_b1(void **state) {
    static const struct {
        double b2;
        bool taken;
    } cases[] = {{0, true}, {1, false}, {500, false}, {501, true}, {1e13, true}, {1e13 + 1, false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cJSON *json = parse("{\"batch\": \"b\", \"b1\": 500, \"bits\": 256, \"numbers\": "
                            "[\"ffffffffff\"], \"expires_in_seconds\": 20, \"leases\": "
                            "[{\"number\": 0, \"first_sigma\": 7, \"curves\": 1}]}");
        cJSON_AddNumberToObject(json, "b2", cases[i].b2);
        struct curve_batch batch;
        struct error error;
        assert_int_equal(curve_batch_decode(json, &batch, &error), cases[i].taken);
        cJSON_Delete(json);
        if (!cases[i].taken) {
            assert_contains(error.message, "b2 ");
            continue;
        }
        json = curve_batch_encode(&batch);
        curve_batch_destroy(&batch);
        assert_succeeds(curve_batch_decode(json, &batch, &error));
        assert_int_equal(batch.b2, (uint64_t)cases[i].b2);
        curve_batch_destroy(&batch);
        cJSON_Delete(json);
    }
}

static void a_batch_is_declined_only_as_it_is_released(void **state) {
    struct batch_progress sent = {"rig", "b", .release = true, .declined = "no memory"}, read;
    struct error error;
    cJSON *json = batch_progress_encode(&sent);
    assert_succeeds(batch_progress_decode(json, &read, &error));
    assert_string_equal(read.declined, "no memory");
    cJSON_DeleteItemFromObject(json, "release");
    assert_false(batch_progress_decode(json, &read, &error));
    assert_string_equal(error.message, "declined must come with release");
    cJSON_DeleteItemFromObject(json, "declined");
    assert_succeeds(batch_progress_decode(json, &read, &error));
    assert_string_equal(read.declined, "");
    cJSON_Delete(json);
}

static void factor2_divides_what_stage_1_left(void **state) {
    mpz_t number;
    mpz_init_set_ui(number, 3UL * 5 * 7);
    struct curve_result result;
    curve_result_init(&result);
    mpz_set_ui(result.factor, 3);
    result.has_x = true;
    for (unsigned factor2 = 0; factor2 <= 105; factor2++) {
        mpz_set_ui(result.factor2, factor2);
        assert_int_equal(curve_result_check(&result, number, &(struct error){""}),
                         factor2 > 0 && 35 % factor2 == 0);
    }
    curve_result_destroy(&result);
    mpz_clear(number);
}

static void the_digest_changes_only_if_stage_2_found_something(void **state) {
    cJSON *json = parse("{\"worker\": \"rig\", \"batch\": \"b\", \"first\": 0, \"results\": ["
                        "{\"x\": \"9\"}, {\"x\": \"9\", \"factor2\": \"5\"}, "
                        "{\"x\": \"9\", \"factor2\": \"7\"}]}");
    struct batch_results results;
    struct error error;
    assert_succeeds(batch_results_decode(json, &results, &error));
    uint32_t digests[3];
    for (size_t i = 0; i < 3; i++)
        digests[i] = curve_result_digest(&results.curves[i]);
    assert_int_equal(digests[0], 2654435761U + 9); // As databases hold it.
    assert_true(digests[1] != digests[0] && digests[2] != digests[0] && digests[1] != digests[2]);
    cJSON *again = batch_results_encode(&results);
    assert_true(cJSON_Compare(json, again, true));
    cJSON_Delete(again);
    cJSON_Delete(json);
    batch_results_destroy(&results);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_names_its_stage_2_only_if_it_has_one),
        cmocka_unit_test(b2_is_none_or_above_b1),
        cmocka_unit_test(a_batch_is_declined_only_as_it_is_released),
        cmocka_unit_test(factor2_divides_what_stage_1_left),
        cmocka_unit_test(the_digest_changes_only_if_stage_2_found_something),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
