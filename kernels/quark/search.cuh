// One team's part in a search: it takes nonces down the chain a batch at a time, and trades them at
// each fork. Teams are not in step with each other, so one's look-ups overlap another's arithmetic.
#pragma once

#include "kernels/quark/blake.cuh"
#include "kernels/quark/bmw.h"
#include "kernels/quark/fork.cuh"
#include "kernels/quark/groestl.cuh"
#include "kernels/quark/jh.cuh"
#include "kernels/quark/keccak.h"
#include "kernels/quark/skein.h"

namespace quark {

struct Arguments {
    blake512_plan plan;
    bool exact;

    explicit Arguments(const launch *work) : plan(blake512_make_plan(work)), exact(work->exact) {}
};

// A block's shared memory.
template <unsigned Lanes, int Rows>
struct Shared {
    GroestlTables<Rows> tables;
    Fork<Lanes> forks[QUARK_STAGES / 3]; // Every third stage has one before it.
    uint32_t tables_mutex;
    uint32_t begun, abandoned; // Nonces.
    uint32_t retired;          // Threads.

    // For every thread of the block, and followed by a barrier.
    DEVICE_FN void set_up(const uint64_t *table, unsigned thread, unsigned threads) {
        tables.fill(table, thread, threads);
        if (thread == 0) {
            for (Fork<Lanes> &fork : forks)
                fork.clear();
            tables_mutex = begun = abandoned = retired = 0;
        }
    }
};

template <unsigned Lanes, int Rows>
struct Search {
    const Arguments &args;
    Shared<Lanes, Rows> &shared;
    hits *record;
    Team<Lanes> team;

    // One team alone takes all that shared memory can deliver. By taking turns, the first of two
    // is back at its arithmetic sooner, and the second is no later.
    DEVICE_FN void hash_groestl(Item &item) const {
        team.lock(shared.tables_mutex);
        Groestl<Rows>{shared.tables, team.lane()}.hash(item.words);
        team.unlock(shared.tables_mutex);
    }

    // The only call of each primitive, so that the kernel has one copy of it.
    DEVICE_FN void hash(int stage, bool side, Item &item) const {
        switch (quark_chain[stage][side]) {
        case QUARK_BLAKE:
            return hash_blake(args.plan, stage == 0, item.index, item.words);
        case QUARK_BMW:
            return bmw512(item.words);
        case QUARK_GROESTL:
            return hash_groestl(item);
        case QUARK_JH:
            return jh_hash(item.words);
        case QUARK_KECCAK:
            return keccak512(item.words);
        case QUARK_SKEIN:
            return skein512(item.words);
        }
    }

    DEVICE_FN void abandon_if_costly(Item &item) const {
        if (item.has_nonce() && quark_side(item.words)) {
            atomic_add(shared.abandoned, 1U);
            item.index = Item::NONE;
        }
    }

    // Goes down the chain once, with whatever each fork hands out. Returns whether it finished any.
    DEVICE_FN bool pass(Item item, bool draining) const {
        ROLLED
        for (int stage = 0; stage < QUARK_STAGES; stage++) {
            if (stage == QUARK_COSTLY_STAGE && !args.exact)
                abandon_if_costly(item);
            bool side = stage % 3 == 2 && shared.forks[stage / 3].trade(team, item, draining);
            if (team.any(item.has_nonce()))
                hash(stage, side, item);
            else if (!draining)
                break;
        }
        if (item.has_nonce() && item.words[QUARK_TOP_WORD] <= args.plan.bound)
            report_hit(record, item.index);
        return team.any(item.has_nonce());
    }

    // A block has every nonce whose index is its own number, modulo the grid.
    DEVICE_FN Item next_item() const {
        uint64_t index = uint64_t(atomic_add(shared.begun, 1U)) * team.blocks + team.block;
        return {{}, index < args.plan.count ? uint32_t(index) : Item::NONE};
    }

    // Returns whether this team is the block's last. If so, it sees all that the others wrote.
    DEVICE_FN bool retire() const {
        return team.any(arrive(shared.retired) == team.threads - 1);
    }

    // The last team drains the forks. A pass that finishes nothing has found all three empty.
    DEVICE_FN void run() const {
        bool draining = false, finished;
        do {
            Item item = next_item();
            if (!draining && !team.any(item.has_nonce())) {
                if (!retire())
                    return;
                draining = true;
            }
            finished = pass(item, draining);
        } while (finished || !draining);
        if (team.lane() == 0)
            atomic_add(record->abandoned, shared.abandoned);
    }
};

} // namespace quark
