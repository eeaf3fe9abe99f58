// A fork in Quark's chain of hashes, where a bit chooses the next hash. There a team (see team.cuh)
// trades its half-hashed nonces for a batch that all goes the same way.
#pragma once

#include "kernels/quark/hash.h"
#include "kernels/quark/team.cuh"

namespace quark {

// What a lane holds. A lane with no nonce hashes whatever its words are, to no effect.
struct Item {
    static constexpr uint32_t NONE = UINT32_MAX;

    uint64_t words[QUARK_WORDS];
    uint32_t index;

    DEVICE_FN bool has_nonce() const {
        return index != NONE;
    }
};

// The items that wait here are two stacks, one for each side, that grow towards each other.
template <unsigned Lanes>
struct Fork {
    uint64_t words[QUARK_WORDS][Lanes];
    uint32_t indices[Lanes];
    int heights[2];
    uint32_t mutex;

    DEVICE_FN void clear() {
        heights[0] = heights[1] = 0;
        mutex = 0;
    }

    static DEVICE_FN int slot(bool side, int below) {
        return side ? int(Lanes) - 1 - below : below;
    }

    // Lanes may push together or pop together, with a barrier between the two.
    DEVICE_FN void push(bool side, const Item &item) {
        int at = slot(side, atomic_add(heights[side], 1));
        UNROLLED
        for (int i = 0; i < QUARK_WORDS; i++)
            words[i][at] = item.words[i];
        indices[at] = item.index;
    }

    // An empty stack leaves the item as it is.
    DEVICE_FN void pop(bool side, Item &item) {
        int height = atomic_add(heights[side], -1);
        if (height <= 0) {
            atomic_add(heights[side], 1);
            return;
        }
        int at = slot(side, height - 1);
        UNROLLED
        for (int i = 0; i < QUARK_WORDS; i++)
            item.words[i] = words[i][at];
        item.index = indices[at];
    }

    // The team leaves all its items here if they fit, and it is not `draining`. Otherwise it goes
    // on with the commoner side, which this returns: lanes of that side keep their items, and the
    // others exchange theirs. What then stays fits, as it is either the rarer side of at most two
    // batches, or all but a whole batch. Of two whole batches, the commoner side fills the team.
    DEVICE_FN bool trade(const Team<Lanes> &team, Item &item, bool draining) {
        const Item own = item;
        bool own_side = quark_side(own.words);
        uint32_t zeros = team.count(own.has_nonce() && !own_side);
        uint32_t ones = team.count(own.has_nonce() && own_side);
        team.lock(mutex);
        zeros += uint32_t(heights[0]);
        ones += uint32_t(heights[1]);
        bool side = team.any(ones > zeros); // A barrier, between those reads and the pops.
        bool goes_on = draining || zeros + ones > Lanes;
        bool keeps = goes_on && own.has_nonce() && own_side == side;
        if (!keeps) {
            item.index = Item::NONE;
            if (goes_on)
                pop(side, item);
        }
        team.sync();
        if (!keeps && own.has_nonce())
            push(own_side, own);
        team.unlock(mutex);
        return side;
    }
};

} // namespace quark
