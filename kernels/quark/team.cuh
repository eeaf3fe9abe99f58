// A team is the warps that go down the chain in step. A multiprocessor caches only a part of the
// kernel, and fetches the rest too slowly for warps that are each somewhere else in it.
//
// As in device.cuh, each function has a twin for the host, where a test runs a thread a lane.
#pragma once

#include "kernels/device.cuh"

#ifndef __CUDACC__
#include <sched.h>
#endif

namespace quark {

#ifdef __CUDACC__

// Returns the old value, and orders nothing.
template <class Number>
DEVICE_FN Number atomic_add(Number &counter, Number amount) {
    return atomicAdd(&counter, amount);
}

// Orders this thread's accesses around an atomic, as the rest of the block sees them.
DEVICE_FN void fence() {
    asm volatile("fence.acq_rel.cta;" ::: "memory");
}

// Adds 1. It publishes this thread's writes, and sees those of the earlier arrivals that it counts.
DEVICE_FN uint32_t arrive(uint32_t &counter) {
    fence();
    uint32_t earlier = atomicAdd(&counter, 1);
    fence();
    return earlier;
}

DEVICE_FN bool try_acquire(uint32_t &mutex) {
    bool was_free = !atomicExch(&mutex, 1);
    fence();
    return was_free;
}

DEVICE_FN void release(uint32_t &mutex) {
    fence();
    atomicExch(&mutex, 0);
}

DEVICE_FN void back_off() {
    __nanosleep(100);
}

// Waits for `lanes` threads at a team's own barrier, and counts their votes. Barrier 0 is the
// block's.
DEVICE_FN uint32_t meet(unsigned team, unsigned lanes, bool vote) {
    uint32_t votes;
    __syncwarp();
    asm volatile("{.reg .pred p; setp.ne.u32 p, %3, 0; bar.red.popc.u32 %0, %1, %2, p;}"
                 : "=r"(votes)
                 : "r"(1 + team), "r"(lanes), "r"(uint32_t(vote))
                 : "memory");
    return votes;
}

// For what is the same in every lane. It shows the compiler that a branch on it splits no warp.
DEVICE_FN bool uniform(bool value) {
    return __any_sync(~0U, value);
}

DEVICE_FN void report_hit(hits *record, uint32_t index) {
    record_hit(record, index);
}

#else

template <class Number>
Number atomic_add(Number &counter, Number amount) {
    return __atomic_fetch_add(&counter, amount, __ATOMIC_RELAXED);
}

inline uint32_t arrive(uint32_t &counter) {
    return __atomic_fetch_add(&counter, 1, __ATOMIC_ACQ_REL);
}

inline bool try_acquire(uint32_t &mutex) {
    return !__atomic_exchange_n(&mutex, 1, __ATOMIC_ACQUIRE);
}

inline void release(uint32_t &mutex) {
    __atomic_store_n(&mutex, 0, __ATOMIC_RELEASE);
}

inline void back_off() {
    sched_yield();
}

uint32_t meet(unsigned team, unsigned lanes, bool vote); // The test defines it.

inline bool uniform(bool value) {
    return value;
}

inline void report_hit(hits *record, uint32_t index) {
    hits_add(record, index);
}

#endif

// A thread's view of its team. All but lane() are barriers, which every lane must reach.
template <unsigned Lanes>
struct Team {
    unsigned thread, threads; // In the block.
    unsigned block, blocks;   // In the grid.

    DEVICE_FN unsigned lane() const {
        return thread % Lanes;
    }

    DEVICE_FN uint32_t count(bool vote) const {
        return meet(thread / Lanes, Lanes, vote);
    }

    DEVICE_FN bool any(bool vote) const {
        return uniform(count(vote) > 0);
    }

    DEVICE_FN void sync() const {
        count(false);
    }

    // Against the block's other teams. No team holds two mutexes at once.
    DEVICE_FN void lock(uint32_t &mutex) const {
        while (any(lane() == 0 && !try_acquire(mutex)))
            back_off();
    }

    DEVICE_FN void unlock(uint32_t &mutex) const {
        sync();
        if (lane() == 0)
            release(mutex);
    }
};

} // namespace quark
