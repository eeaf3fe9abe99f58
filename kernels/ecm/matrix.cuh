// A warp's products of byte matrices, on the tensor cores. Lane 4 g + q is place q of quad g.
//
// The host has no warp. There a tile holds what all the lanes would, and the lanes that serve one
// row run in turn.
#pragma once

#include "kernels/ecm/words.cuh"

namespace ecm {

constexpr int LANES = 32, QUAD = 4;

// What a lane gets of a product: columns 2 q and 2 q + 1 of row g, and then of row g + 8.
using Sums = Words<4>;

#ifdef __CUDACC__

// 16 rows of 32 bytes.
using RowTile = Words<4>;

// Two matrices of 32 rows and 8 columns. In each, a lane has two words of column g: rows 4 q on,
// and 16 + 4 q on.
using ColumnTiles = Words<4>;

DEVICE_FN void sync_warp() {
    __syncwarp();
}

template <class Task>
DEVICE_FN void as_warp(int lane, Task task) {
    task(lane);
}

DEVICE_FN uint32_t shared_address(const uint32_t *pointer) {
    return uint32_t(__cvta_generic_to_shared(pointer));
}

DEVICE_FN RowTile load_rows(const uint32_t *first, int stride, int lane) {
    RowTile tile;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(tile[0]), "=r"(tile[1]), "=r"(tile[2]), "=r"(tile[3])
                 : "r"(shared_address(first + lane % 16 * stride + lane / 16 * 4))
                 : "memory");
    return tile;
}

DEVICE_FN ColumnTiles load_columns(const Words<4> *lanes, int lane) {
    return lanes[lane];
}

DEVICE_FN void add_matrix_product(Sums &sums, const RowTile &a, const ColumnTiles &b, int which,
                                  int lane) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * which]), "r"(b[2 * which + 1]));
#else
    UNROLLED
    for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
            : "r"(a[i]), "r"(b[2 * which + i / 2]));
#endif
}

#else

using RowTile = Words<16 * 8>;
using ColumnTiles = const Words<4> *;

inline void sync_warp() {}

template <class Task>
void as_warp(int lane, Task task) {
    for (int place = 0; place < QUAD; place++)
        task(lane % 8 * QUAD + place);
}

inline RowTile load_rows(const uint32_t *first, int stride, int lane) {
    RowTile tile;
    for (int i = 0; i < 16 * 8; i++)
        tile[i] = first[i / 8 * stride + i % 8];
    return tile;
}

inline ColumnTiles load_columns(const Words<4> *lanes, int lane) {
    return lanes;
}

inline void add_matrix_product(Sums &sums, const RowTile &a, ColumnTiles b, int which, int lane) {
    for (int i = 0; i < 4; i++) {
        int row = lane / QUAD + i / 2 * 8, column = lane % QUAD * 2 + i % 2;
        for (int k = 0; k < 8; k++) {
            uint32_t x = a[8 * row + k], y = b[QUAD * column + k % QUAD][2 * which + k / QUAD];
            for (int shift = 0; shift < 32; shift += 8)
                sums[i] += (x >> shift & 0xff) * (y >> shift & 0xff);
        }
    }
}

#endif

// Word i goes to place q of row g + 8 i.
DEVICE_FN void store_column(uint32_t *first, int stride, int lane, const Words<4> &words) {
#if __CUDA_ARCH__ >= 900
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(shared_address(first + lane * stride)), "r"(words[0]), "r"(words[1]),
                   "r"(words[2]), "r"(words[3]));
#else
    UNROLLED
    for (int i = 0; i < 4; i++)
        first[(lane / QUAD + 8 * i) * stride + lane % QUAD] = words[i];
#endif
}

} // namespace ecm
