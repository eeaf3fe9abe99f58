// A worker's checkpoints on disk, and its batch queue after it has read them.
#include "tests/unit/testing.h"

#include <ftw.h>
#include <gnutls/gnutls.h>
#include <unistd.h>

#include "common/memory.h"
#include "worker/process/batch_saving.h"

static struct worker_options options;
static struct checkpoint_folder folder;
static struct batch_queue batches;
static char path[2 * PATH_MAX]; // Of the checkpoint that was saved last.

// As a new process would.
static struct held_batch *reopen(const char *worker) {
    checkpoint_folder_close(&folder);
    batch_queue_destroy(&batches);
    checkpoint_folder_open(&folder, &options, worker, 0, &batches);
    return TAILQ_FIRST(&batches.all);
}

static struct held_batch *come_back(void) {
    struct held_batch *held = reopen("rig/gpu0");
    if (!held)
        fail_msg("no batch came back");
    return held;
}

static int set_up(void **state) {
    options = (struct worker_options){.servers = {{"http://a", "http://ann:secret@b"}, 2},
                                      .cache_dir = P_tmpdir "/adit-checkpoints-XXXXXX"};
    batch_queue_init(&batches);
    return !mkdtemp(options.cache_dir) || reopen("rig/gpu0");
}

static int remove_entry(const char *name, const struct stat *file, int kind, struct FTW *place) {
    return remove(name);
}

static int tear_down(void **state) {
    checkpoint_folder_close(&folder);
    batch_queue_destroy(&batches);
    return nftw(options.cache_dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

// A batch of two curves, from the second server.
static struct held_batch *add_batch_to(struct batch_queue *queue) {
    static const char text[] = "{\"batch\": \"../7\", \"b1\": 500, \"b2\": 9000, \"bits\": 256, "
                               "\"numbers\": [\"ffffffffff\"], \"expires_in_seconds\": 20, "
                               "\"leases\": [{\"number\": 0, \"first_sigma\": 7, \"curves\": 2}]}";
    struct error error;
    struct curve_batch batch;
    cJSON *json = json_parse(text, strlen(text), &error);
    assert_succeeds(curve_batch_decode(json, &batch, &error));
    cJSON_Delete(json);
    struct held_batch *held = batch_queue_add(queue, &batch, 1, 0);
    held->done = 0.5;
    return held;
}

static void give_results(struct held_batch *held) {
    batch_results_init(&held->results, 2);
    held->results.curves[0].has_x = held->results.curves[1].has_x = true;
    mpz_set_ui(held->results.curves[1].factor2, 17);
    held->state = HELD_FINISHED;
}

static void save(struct held_batch *held) {
    held->checkpoint = checkpoint_folder_save(&folder, held, "s\0tate", 6);
    assert_true(held_batch_is_saved(held));
    snprintf(path, sizeof path, "%s/%s", folder.path, held->checkpoint.text);
}

static void assert_dropped(const char *worker) {
    assert_null(reopen(worker));
    assert_int_not_equal(access(path, F_OK), 0);
}

static void a_batch_comes_back_shelved_for_its_own_server(void **state) {
    assert_int_not_equal(access(folder.path, F_OK), 0);
    struct held_batch *held = add_batch_to(&batches);
    save(held);
    held->done = 0.75;
    save(held);
    COPY_TEXT(options.servers.urls[0], "http://ann:secret@b");
    held = come_back();
    assert_true(!TAILQ_NEXT(held, link) && held->state == HELD_SHELVED);
    assert_true(held->server == 0 && held->done == 0.75 && held->batch.b2 == 9000);
    assert_string_equal(held->batch.id, "../7");

    struct checkpoint saved;
    struct error error;
    assert_succeeds(checkpoint_folder_read(&folder, held, &saved, &error));
    assert_int_equal(saved.state_size, 6);
    assert_memory_equal(saved.state, "s\0tate", 6);
    checkpoint_destroy(&saved);
    checkpoint_folder_remove(&folder, held);
    assert_dropped("rig/gpu0");
}

static void results_come_back_ready_to_send(void **state) {
    struct held_batch *held = add_batch_to(&batches);
    give_results(held);
    save(held);
    held = come_back();
    assert_int_equal(batch_queue_undelivered(&batches, 1), 2);
    assert_int_equal(mpz_get_ui(held->results.curves[1].factor2), 17);
}

static void a_stop_keeps_the_undelivered_results_of_a_long_batch_only(void **state) {
    struct shared_state shared;
    shared_state_init(&shared, &options, NULL);
    checkpoint_folder_open(&shared.checkpoints, &options, "rig/gpu0", 0, &shared.batches);
    for (int i = 0; i < 2; i++) {
        struct held_batch *held = add_batch_to(&shared.batches);
        give_results(held);
        held->worth_saving = i == 1;
    }
    batch_saving_keep_undelivered(&shared);
    shared_state_destroy(&shared);
    come_back();
    assert_int_equal(batch_queue_undelivered(&batches, 1), 2);
}

static void any_damage_is_noticed(void **state) {
    save(add_batch_to(&batches));
    gnutls_datum_t file;
    assert_int_equal(gnutls_load_file(path, &file), 0);
    assert_null(memmem(file.data, file.size, "secret", 6));
    FILE *stream = fopen(path, "r+be");
    assert_non_null(stream);
    struct checkpoint saved;
    struct error error;
    for (unsigned size = file.size; size-- > 0;) {
        file.data[size] ^= 1;
        assert_int_equal(pwrite(fileno(stream), file.data, file.size, 0), file.size);
        file.data[size] ^= 1;
        assert_false(checkpoint_read(path, &saved, &error));
        assert_int_equal(ftruncate(fileno(stream), size), 0);
        assert_false(checkpoint_read(path, &saved, &error));
    }
    fclose(stream);
    gnutls_free(file.data);
    assert_dropped("rig/gpu0");
}

static void a_write_that_was_cut_short_is_removed(void **state) {
    save(add_batch_to(&batches));
    char whole[sizeof path];
    COPY_TEXT(whole, path);
    snprintf(path + strlen(path), 8, ".x1y2z3");
    assert_int_equal(rename(whole, path), 0);
    assert_dropped("rig/gpu0");
}

static void a_checkpoint_for_another_server_or_worker_is_dropped(void **state) {
    save(add_batch_to(&batches));
    options.servers.count = 1;
    assert_dropped("rig/gpu0");
    options.servers.count = 2;
    folder.worker = "rig/gpu1";
    save(add_batch_to(&batches));
    assert_dropped("rig/gpu0");
}

static void two_workers_never_share_a_checkpoint(void **state) {
    save(add_batch_to(&batches));
    assert_null(reopen("rig/gpu1"));
    come_back();

    struct checkpoint_folder namesake;
    struct batch_queue none;
    batch_queue_init(&none);
    checkpoint_folder_open(&namesake, &options, "rig/gpu0", 0, &none);
    assert_true(TAILQ_EMPTY(&none.all));
    assert_string_equal(checkpoint_folder_save(&namesake, add_batch_to(&batches), NULL, 0).text,
                        "");
    checkpoint_folder_close(&namesake);
    assert_int_equal(access(path, F_OK), 0);
}

static void no_batch_is_fetched_before_a_shelved_one_is_settled_or_nearly_done(void **state) {
    struct held_batch *held = add_batch_to(&batches);
    held->state = HELD_SHELVED;
    batches.invited = true;
    assert_true(batch_queue_wants_batch(&batches, 0, 100));
    assert_false(batch_queue_wants_batch(&batches, 1, 100));
    held->state = HELD_RUNNING;
    batches.on_device = held;
    held->began = 100;
    held->done_before = 0.499;
    assert_false(batch_queue_wants_batch(&batches, 1, 100.1));
    held->done = 0.99;
    assert_true(batch_queue_wants_batch(&batches, 1, 101));
}

// The exponent takes 62 s at 85e7, and about 400 s at the largest B1.
static void the_interval_and_the_exponent_take_under_ten_minutes(void **state) {
    assert_between(batch_saving_interval(B1_MIN), 300, 540);
    assert_between(batch_saving_interval(850000000) + 62, 300, 540);
    assert_between(batch_saving_interval(B1_MAX) + 400, 460, 540);
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_batch_comes_back_shelved_for_its_own_server),
        FOLDER_TEST(results_come_back_ready_to_send),
        FOLDER_TEST(a_stop_keeps_the_undelivered_results_of_a_long_batch_only),
        FOLDER_TEST(any_damage_is_noticed),
        FOLDER_TEST(a_write_that_was_cut_short_is_removed),
        FOLDER_TEST(a_checkpoint_for_another_server_or_worker_is_dropped),
        FOLDER_TEST(two_workers_never_share_a_checkpoint),
        FOLDER_TEST(no_batch_is_fetched_before_a_shelved_one_is_settled_or_nearly_done),
        cmocka_unit_test(the_interval_and_the_exponent_take_under_ten_minutes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
