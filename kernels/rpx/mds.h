// RPX256's MDS matrix over the integers, in 77 additions, for any kind of number that has room for
// 160 times its inputs. The file that includes this defines RPX_MDS_FN, UNROLLED and rpx_number.
#pragma once

#include "kernels/rpx/constants.h"

// The matrix is circulant, so it acts apart on the sums and the differences of lanes 6 apart, and
// again on those of the sums 3 apart. It was chosen to leave only small powers of two there.
RPX_MDS_FN void rpx_mds(rpx_number x[RPX_WIDTH]) {
    // Differences change their sign when they come round again.
    rpx_number sum6[6], apart6[12], sum3[3], apart3[6];
    UNROLLED
    for (int i = 0; i < 6; i++) {
        sum6[i] = x[i] + x[i + 6];
        apart6[i] = x[i] - x[i + 6];
        apart6[i + 6] = -apart6[i];
    }
    UNROLLED
    for (int i = 0; i < 3; i++) {
        sum3[i] = sum6[i] + sum6[i + 3];
        apart3[i] = sum6[i] - sum6[i + 3];
        apart3[i + 3] = -apart3[i];
    }
    rpx_number total = sum3[0] + sum3[1] + sum3[2], even[6];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const rpx_number *d = &apart3[i];
        rpx_number of_sums = 2 * total - sum3[(i + 2) % 3], of_others = 8 * d[0] + d[1] + d[2];
        even[i] = 8 * of_sums - of_others;
        even[i + 3] = 8 * of_sums + of_others;
    }
    UNROLLED
    for (int i = 0; i < 6; i++) {
        const rpx_number *d = &apart6[i];
        rpx_number odd = d[2] - d[0] + d[5] + 8 * d[1] + 2 * d[3] - 4 * d[4];
        x[i] = even[i] + odd;
        x[i + 6] = even[i] - odd;
    }
}
