// What `bench` and `tune` measured on one device, for mining or for ECM, and how it is printed.
#pragma once

#include "worker/device/device.h"

enum { SPEED_RESULT_B1 = 50000 }; // ECM's speeds are in curves of this B1.

// A figure that the device cannot give is NAN.
struct speed_result {
    const struct device *device;
    struct launch_config config;
    double per_second; // Hashes or curves.
    double seconds, busy_seconds, joules;

    const struct algo *algo; // NULL for ECM.
    struct {
        bool exact;
        uint64_t hashes;
        double peak_host_bytes, peak_device_bytes;
    } mining;
    struct {
        unsigned bits;
        uint64_t b2;   // 0 for no stage 2.
        double curves; // An unfinished curve counts by how far its ladder got.
        double longest_launch_seconds;
    } ecm;
};

// For `bench`: a few lines for a person, or one JSON object.
void speed_result_print(const struct speed_result *result, bool json);

// For `tune`: one line, with only the speed and the config.
void speed_result_print_line(const struct speed_result *result);
