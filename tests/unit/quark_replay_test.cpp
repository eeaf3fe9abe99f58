// Quark's device code, compiled for the host. Whole searches run with a thread for each lane.
#include <algorithm>
#include <memory>
#include <pthread.h>
#include <thread>
#include <vector>

#include "kernels/bytes.h"
#include "kernels/quark/search.cuh"
#include "kernels/table.h"
#include "tests/unit/testing.h"

namespace {

constexpr unsigned LANES = 16; // Small teams trade often.

// Where the lanes of one team meet. Each votes in its own place.
struct Meeting {
    pthread_barrier_t barrier;
    std::vector<uint8_t> votes;
};

thread_local struct {
    Meeting *meetings;
    unsigned lane;
} self;

} // namespace

uint32_t quark::meet(unsigned team, unsigned lanes, bool vote) {
    Meeting &meeting = self.meetings[team];
    meeting.votes[self.lane] = vote;
    pthread_barrier_wait(&meeting.barrier);
    auto votes = std::count(meeting.votes.begin(), meeting.votes.end(), 1);
    pthread_barrier_wait(&meeting.barrier);
    return uint32_t(votes);
}

namespace {

template <class Body>
void run_block(unsigned teams, unsigned block, unsigned blocks, const Body &body) {
    std::vector<Meeting> meetings(teams, {{}, std::vector<uint8_t>(LANES)});
    for (Meeting &meeting : meetings)
        pthread_barrier_init(&meeting.barrier, nullptr, LANES);
    std::vector<std::thread> threads(size_t{teams} * LANES);
    for (unsigned thread = 0; thread < threads.size(); thread++)
        threads[thread] = std::thread([&, thread] {
            self = {meetings.data(), thread % LANES};
            body(quark::Team<LANES>{thread, teams * LANES, block, blocks});
        });
    for (std::thread &thread : threads)
        thread.join();
    for (Meeting &meeting : meetings)
        pthread_barrier_destroy(&meeting.barrier);
}

// Shared memory begins as rubbish.
template <int Rows>
std::unique_ptr<quark::Shared<LANES, Rows>> make_shared_memory(unsigned threads) {
    auto shared = std::make_unique<quark::Shared<LANES, Rows>>();
    memset(shared.get(), 0xa5, sizeof *shared);
    for (unsigned thread = 0; thread < threads; thread++)
        shared->set_up(groestl_table(), thread, threads);
    return shared;
}

// Every hash meets its target.
launch random_launch(uint64_t seed, uint32_t count, bool exact) {
    launch work = {};
    fill_random(&seed, work.template_bytes, quark_algo.template_size);
    fill_random(&seed, work.start, quark_algo.nonce_size);
    work.start[0] /= 2;
    memset(work.target, 0xff, quark_algo.hash_size);
    work.stride = 1 + next_random(&seed) % 1000;
    work.count = count;
    work.exact = exact;
    return work;
}

template <int Rows>
void every_stage_matches_portable_c(void **state) {
    auto shared = make_shared_memory<Rows>(LANES);
    launch work = random_launch(2, 1, true);
    quark::Arguments args(&work);
    int right[QUARK_STAGES][2] = {};
    run_block(1, 0, 1, [&](quark::Team<LANES> team) {
        uint64_t seed = team.lane();
        for (int stage = 1; stage < QUARK_STAGES; stage++) {
            for (bool side : {false, true}) {
                quark::Item item = {};
                for (uint64_t &word : item.words)
                    word = team.lane() % 2 ? next_edge(&seed) : next_random(&seed);
                quark::Item expected = item;
                quark_apply(quark_chain[stage][side], expected.words);
                quark::Search<LANES, Rows>{args, *shared, nullptr, team}.hash(stage, side, item);
                if (memcmp(item.words, expected.words, sizeof item.words) == 0)
                    quark::atomic_add(right[stage][side], 1);
            }
        }
    });
    for (int stage = 1; stage < QUARK_STAGES; stage++)
        for (int lanes : right[stage])
            assert_int_equal(lanes, LANES);
}

// Three teams bring batches of any mix of sides, lopsided ones among them, which hashes seldom are.
// Returns how many batches came back with empty lanes, before the draining.
int assert_trades_lose_nothing(bool whole_batches) {
    constexpr uint32_t TEAMS = 3, TRADES = 60;
    quark::Fork<LANES> fork;
    fork.clear();
    std::vector<int> balance(size_t{TRADES} * TEAMS * LANES);
    int short_batches = 0;
    auto trade = [&](const quark::Team<LANES> &team, quark::Item item, bool draining) {
        bool side = fork.trade(team, item, draining);
        if (item.has_nonce() && item.words[7] == item.index && quark_side(item.words) == side)
            quark::atomic_add(balance[item.index], -1);
        return team.count(item.has_nonce());
    };
    run_block(TEAMS, 0, 1, [&](quark::Team<LANES> team) {
        uint64_t seed = team.thread, team_seed = 1000 + team.thread / LANES;
        for (uint32_t index = team.thread; index < balance.size(); index += team.threads) {
            uint64_t ones = next_random(&team_seed) % 3, present = next_random(&team_seed) % 3;
            quark::Item item = {{next_random(&seed) % 2 < ones ? 8U : 0U}, quark::Item::NONE};
            if (whole_batches || next_random(&seed) % 2 < present) {
                item.words[7] = item.index = index;
                quark::atomic_add(balance[index], 1);
            }
            if (trade(team, item, false) % LANES != 0 && team.lane() == 0)
                quark::atomic_add(short_batches, 1);
        }
    });
    run_block(1, 0, 1, [&](quark::Team<LANES> team) {
        while (trade(team, {{}, quark::Item::NONE}, true) > 0)
            continue;
    });
    for (int each : balance)
        assert_int_equal(each, 0);
    return short_batches;
}

void a_fork_gives_whole_batches_for_whole_ones(void **state) {
    assert_int_equal(assert_trades_lose_nothing(true), 0);
}

void a_fork_loses_nothing_of_ragged_batches(void **state) {
    assert_trades_lose_nothing(false);
}

void assert_search_is_right(const launch &work, unsigned blocks, unsigned teams) {
    quark::Arguments args(&work);
    hits found = {};
    for (unsigned block = 0; block < blocks; block++) {
        auto shared = make_shared_memory<4>(teams * LANES);
        run_block(teams, block, blocks, [&](quark::Team<LANES> team) {
            quark::Search<LANES, 4>{args, *shared, &found, team}.run();
        });
    }
    std::vector<uint32_t> expected;
    uint32_t abandoned = 0;
    for (uint32_t index = 0; index < work.count; index++) {
        uint32_t number = htobe32(load_be32(work.start) + index * uint32_t(work.stride));
        uint8_t nonce[sizeof number], hash[HASH_MAX];
        memcpy(nonce, &number, sizeof number);
        quark_algo.hash(work.template_bytes, nonce, hash);
        if (!work.exact && quark_algo.is_costly(work.template_bytes, nonce))
            abandoned++;
        else if (algo_solves(&quark_algo, hash, work.target))
            expected.push_back(index);
    }
    assert_int_equal(found.abandoned, abandoned);
    assert_int_equal(found.count, expected.size());
    std::sort(found.index, found.index + found.count);
    assert_true(std::equal(expected.begin(), expected.end(), found.index));
}

void every_nonce_is_finished_or_abandoned_once(void **state) {
    for (bool exact : {false, true})
        for (uint32_t count : {1U, LANES - 1, LANES, LANES + 1, 2 * LANES, 333U})
            assert_search_is_right(random_launch(count, count, exact), 1, 2);
}

void blocks_share_a_launch_and_report_only_hits(void **state) {
    for (bool exact : {false, true}) {
        launch work = random_launch(3, 701, exact);
        work.target[0] = 0x7f;
        assert_search_is_right(work, 3, 4);
    }
}

void a_block_with_no_nonces_reports_nothing(void **state) {
    assert_search_is_right(random_launch(4, 1, true), 2, 1);
}

void a_hash_equal_to_the_target_is_a_hit(void **state) {
    launch work = random_launch(5, 1, false);
    memcpy(work.template_bytes, quark_algo.known->template_bytes, TEMPLATE_MAX);
    memcpy(work.start, quark_algo.known->nonce, NONCE_MAX);
    memcpy(work.target, quark_algo.known->hash, HASH_MAX);
    assert_search_is_right(work, 1, 1);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_stage_matches_portable_c<1>),
        cmocka_unit_test(every_stage_matches_portable_c<2>),
        cmocka_unit_test(every_stage_matches_portable_c<4>),
        cmocka_unit_test(a_fork_gives_whole_batches_for_whole_ones),
        cmocka_unit_test(a_fork_loses_nothing_of_ragged_batches),
        cmocka_unit_test(every_nonce_is_finished_or_abandoned_once),
        cmocka_unit_test(blocks_share_a_launch_and_report_only_hits),
        cmocka_unit_test(a_block_with_no_nonces_reports_nothing),
        cmocka_unit_test(a_hash_equal_to_the_target_is_a_hit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
