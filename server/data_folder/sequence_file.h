// A small file beside the database, which holds the latest committed sequence number. At a start it
// shows whether the database has gone back in time, and whether the folder is a copy.
#pragma once

#include "server/data_folder/data_folder.h"

struct sequence_note {
    bool exists;
    bool is_copy; // The file is a copy of the one that a server wrote, or is damaged.
    int64_t sequence;
};

struct sequence_note sequence_file_read(const struct data_folder *folder);

// After a crash the file has the old sequence or the new.
MUST_USE bool sequence_file_write(const struct data_folder *folder, int64_t sequence,
                                  struct error *error);
