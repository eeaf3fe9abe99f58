// When a condition is an alert, on a simulated clock.
#include "tests/unit/testing.h"

#include "server/alerts/debounce.h"

enum { DELAY = 3, ALL_KINDS = (1 << ALERT_TROUBLES) - 1 };

struct story {
    char text[512]; // A letter for each run of the checks: B or E where the alert began or ended.
    size_t look;
};

static void tell(void *context, struct alert *alert) {
    struct story *story = context;
    assert_true(!alert->id == !alert->ended);
    story->text[story->look] = alert->id ? 'E' : 'B';
    alert->id = 1;
}

// `checks` has a character for each run of the checks: x if it finds the condition, . if it does
// not, ~ if it cannot judge, and ? if it did not check.
static struct story run(enum alert_kind kind, const char *looks) {
    struct story story = {0};
    struct debounce debounce;
    debounce_init(&debounce, tell, &story);
    struct alert alert = alert_of(kind, "rig/gpu0", "it is unwell");
    for (; looks[story.look]; story.look++) {
        story.text[story.look] = ' ';
        int64_t now = 100 + (int64_t)story.look;
        if (looks[story.look] == 'x')
            debounce_note(&debounce, &alert, now);
        else if (looks[story.look] == '~')
            debounce_note(&debounce, &(struct alert){kind, "rig/gpu0"}, now);
        debounce_review(&debounce, looks[story.look] == '?' ? 0 : ALL_KINDS, DELAY, now);
    }
    assert_int_equal(debounce.open, strrchr(story.text, 'B') > strrchr(story.text, 'E'));
    debounce_destroy(&debounce);
    return story;
}

static void a_trouble_must_last_and_then_stay_away(void **state) {
    assert_string_equal(run(ALERT_WORKER_HOT, "xxx.xxx.").text, "        ");
    assert_string_equal(run(ALERT_WORKER_HOT, "xxxxx....").text, "   B    E");
    assert_string_equal(run(ALERT_WORKER_HOT, "xxxx...x...x....").text, "   B           E");
}

static void a_fault_is_an_alert_at_once(void **state) {
    assert_string_equal(run(ALERT_WORKER_FAULTY, "x....").text, "B   E");
}

static void a_look_that_could_not_see_ends_nothing(void **state) {
    assert_string_equal(run(ALERT_WORKER_SLOW, "xxxx..?????....").text, "   B          E");
    assert_string_equal(run(ALERT_WORKER_SLOW, "xxxx..~~~~~....").text, "   B          E");
    assert_string_equal(run(ALERT_WORKER_SLOW, "xx~~~~x").text, "       ");
}

static void beginnings_and_ends_take_turns(void **state) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        char looks[400] = "x", last = 'E';
        for (size_t i = 1; i + 1 < sizeof looks; i++)
            looks[i] =
                (char)(next_random(&seed) % 4 ? looks[i - 1] : "x.?~"[next_random(&seed) % 4]);
        struct story story = run(ALERT_DISK_LOW, looks);
        for (size_t i = 0; looks[i]; i++) {
            if (story.text[i] == ' ')
                continue;
            assert_int_not_equal(story.text[i], last);
            last = story.text[i];
            assert_memory_equal(&looks[i - DELAY], last == 'B' ? "xxxx" : "....", DELAY + 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trouble_must_last_and_then_stay_away),
        cmocka_unit_test(a_fault_is_an_alert_at_once),
        cmocka_unit_test(a_look_that_could_not_see_ends_nothing),
        cmocka_unit_test(beginnings_and_ends_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
