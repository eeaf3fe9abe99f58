// What the nodes that are asked over HTTP have in common: siad, minerd and Bitcoin's family. Each
// kind says how to ask and how to read the answer. When to ask, and what follows, is decided here.
#pragma once

#include <sys/queue.h>

#include "server/upstream/daemon/connection.h"
#include "server/upstream/search.h"

enum { POLL_ID_MAX = 160 };

// A template, as a kind has read it.
struct draft {
    struct edition edition;
    uint8_t target[ID_SIZE];
    uint64_t height;           // 0 if the node does not say.
    char poll_id[POLL_ID_MAX]; // For waiting until it is replaced, or "".
};

// Each begins a chain of calls on the line, which ends in a failure or in the function named.
struct daemon_functions {
    double poll_seconds;
    unsigned block_seconds; // The chain's pace, for one that can be searched.

    // daemon_hear_network(). NULL if the node cannot say.
    void (*ask_network)(struct line *line);

    // daemon_hear_tip() or daemon_hear_template()
    void (*ask_tip)(struct line *line);

    // daemon_hear_template(). With an id, the node is to wait until that template is replaced.
    void (*ask_template)(struct line *line, const char *poll_id);

    // The text that `send` needs for a solution on the tip, for the caller to free. Sets the reward
    // if that is known. NULL if the header is none of this node's.
    char *(*encode)(struct daemon *node, struct block *block);

    // daemon_hear_sent()
    void (*send)(struct line *line, const char *encoded);

    // What the node says of a block that it has stored, and that may yet win: patterns for
    // fnmatch(), up to a NULL.
    const char *const *undecided;

    // daemon_hear_place(): whether the block is the one that the chain has at its height.
    void (*locate)(struct line *line, const struct block *block);

    // daemon_hear_search(): whether the chain's block at this height pays the pool. May be NULL.
    void (*search)(struct line *line, uint64_t height);
};

struct watched {
    struct block block;
    enum following role;
    bool offered; // In this run.
    TAILQ_ENTRY(watched) link;
};

// Where a block of the pool's was found.
struct sighting {
    uint8_t id[ID_SIZE];         // As the node prints it.
    uint128 reward;              // 0 if the answer does not say.
    uint8_t header[HEADER_SIZE]; // These two are for a search.
    uint64_t run;                // That its coinbase names, or 0.
};

// The latest block for the node.
struct offer {
    char *encoded; // NULL once the node has answered.
    uint8_t header[HEADER_SIZE], hash[ID_SIZE];
    double due; // When to send it again or, once it is answered, when to take another on its tip.
    unsigned failures;
};

// Each kind's own state begins with this.
struct daemon {
    struct upstream upstream;
    const struct daemon_functions *functions;
    struct login login;

    // templates.c
    struct line asking, waiting;
    double ask_due, template_due;
    struct network asked_network; // For a kind that needs several answers to make it.
    char poll_id[POLL_ID_MAX];
    bool knows_network; // Another node may be behind the address after any failure.

    // offers.c
    struct line sending;
    struct offer offer;
    uint64_t lamented; // The height at which a solution last could not be sent.

    // blocks.c
    struct line following;
    TAILQ_HEAD(, watched) blocks;
    struct watched *current; // NULL while the chain is being searched.
    struct chain_search search;
    uint64_t best;            // The tip's height when the current block was asked after.
    struct sighting sighting; // For a kind that needs two answers to make one.
    double pass_due;
    bool pass_failed;
};

static inline struct daemon *daemon_of(struct upstream *upstream) {
    return (struct daemon *)upstream;
}

// templates.c

void daemon_start(struct upstream *upstream, const struct daemon_functions *functions);

// For the table of the kind.
void daemon_tick(struct upstream *upstream, double now);
void daemon_stop(struct upstream *upstream);
bool daemon_check_files(const struct upstream_settings *settings, struct error *error);

// Once `asked_network` has been filled in.
void daemon_hear_network(struct line *line);

// The id is as a header has it.
void daemon_hear_tip(struct line *line, const uint8_t id[ID_SIZE]);

// Takes the edition's body, even if it fails.
MUST_USE bool daemon_hear_template(struct line *line, struct draft *draft, struct failure *failure);

// The chain has moved, or may have.
void daemon_hurry(struct daemon *node);

// offers.c

void offers_start(struct daemon *node);
void offers_tick(struct daemon *node, double now);
void offers_stop(struct daemon *node);
void offers_send_leftovers(struct daemon *node);

// For the table of the kind.
bool daemon_submit(struct upstream *upstream, struct block *block);
void daemon_relay(struct upstream *upstream, const struct upstream *source);

line_answer daemon_hear_sent;

// blocks.c

void blocks_start(struct daemon *node);
void blocks_tick(struct daemon *node, double now);
void blocks_stop(struct daemon *node);
void blocks_report(const struct daemon *node, const struct block *block);

// NULL if no block with this hash is being followed.
struct watched *blocks_find(const struct daemon *node, const uint8_t *hash);

// For the table of the kind.
void daemon_follow(struct upstream *upstream, const struct block *block, enum following role);

// Follows it as the node's own, and returns true, unless it is being followed already.
bool daemon_adopt(struct daemon *node, const struct block *block);

// Each takes NULL for no.
void daemon_hear_place(struct line *line, const struct sighting *sighting);
void daemon_hear_search(struct line *line, const struct sighting *sighting);
