// What the nodes that are asked over HTTP have in common: siad, minerd and Bitcoin's family. Each
// kind says how to ask and how to read the answer. When to ask, and what follows, is decided here.
#pragma once

#include <sys/queue.h>

#include "server/upstream/daemon/connection.h"
#include "server/upstream/search.h"

enum { POLL_ID_MAX = 160 };

// A template, as a kind has read it.
struct node_template {
    struct template_revision revision;
    uint8_t target[ID_SIZE];
    uint64_t height;           // 0 if the node does not say.
    char poll_id[POLL_ID_MAX]; // For waiting until it is replaced, or "".
};

// Each begins a chain of calls on the line, which ends in a failure or in the function named.
struct daemon_functions {
    double poll_seconds;
    unsigned block_seconds; // The chain's pace, for one that can be searched.

    // daemon_on_network(). NULL if the node cannot say.
    void (*ask_network)(struct node_connection *connection);

    // daemon_on_tip() or daemon_on_template()
    void (*ask_tip)(struct node_connection *connection);

    // daemon_on_template(). With an id, the node is to wait until that template is replaced.
    void (*ask_template)(struct node_connection *connection, const char *poll_id);

    // The text that `send` needs for a solution on the tip, for the caller to free. Sets the reward
    // if that is known. NULL if the header is none of this node's.
    char *(*encode)(struct daemon *node, struct block *block);

    // daemon_on_sent()
    void (*send)(struct node_connection *connection, const char *encoded);

    // What the node says of a block that it has stored, and that may yet win: patterns for
    // fnmatch(), up to a NULL.
    const char *const *undecided;

    // daemon_on_location(): whether the block is the one that the chain has at its height.
    void (*locate)(struct node_connection *connection, const struct block *block);

    // daemon_on_search(): whether the chain's block at this height pays the pool. May be NULL.
    void (*search)(struct node_connection *connection, uint64_t height);
};

struct tracked_block {
    struct block block;
    enum following role;
    bool submitted; // In this run.
    TAILQ_ENTRY(tracked_block) link;
};

// Where a block of the pool's was found.
struct block_location {
    uint8_t id[ID_SIZE];         // As the node prints it.
    uint128 reward;              // 0 if the answer does not say.
    uint8_t header[HEADER_SIZE]; // These two are for a search.
    uint64_t run;                // That its coinbase names, or 0.
};

// The latest block for the node.
struct block_submission {
    char *encoded; // NULL once the node has answered.
    uint8_t header[HEADER_SIZE], hash[ID_SIZE];
    double due; // When to send it again or, once it is answered, when to take another on its tip.
    unsigned failures;
};

// Each kind's own state begins with this.
struct daemon {
    struct upstream upstream;
    const struct daemon_functions *functions;
    struct node_login login;

    // templates.c
    struct node_connection polling, long_poll;
    double ask_due, template_due;
    struct network asked_network; // For a kind that needs several answers to make it.
    char poll_id[POLL_ID_MAX];
    bool knows_network; // Another node may be behind the address after any failure.

    // offers.c
    struct node_connection sending;
    struct block_submission submission;
    uint64_t unsendable_height; // The height at which a solution last could not be sent.

    // blocks.c
    struct node_connection following;
    TAILQ_HEAD(, tracked_block) blocks;
    struct tracked_block *current; // NULL while the chain is being searched.
    struct chain_search search;
    uint64_t best;                  // The tip's height when the current block was asked after.
    struct block_location location; // For a kind that needs two answers to make one.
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
void daemon_on_network(struct node_connection *connection);

// The id is as a header has it.
void daemon_on_tip(struct node_connection *connection, const uint8_t id[ID_SIZE]);

// Takes the edition's body, even if it fails.
MUST_USE bool daemon_on_template(struct node_connection *connection, struct node_template *fetched,
                                 struct node_failure *failure);

// The chain has moved, or may have.
void daemon_poll_now(struct daemon *node);

// offers.c

void submit_start(struct daemon *node);
void submit_tick(struct daemon *node, double now);
void submit_stop(struct daemon *node);
void submit_leftovers(struct daemon *node);

// For the table of the kind.
bool daemon_submit(struct upstream *upstream, struct block *block);
void daemon_relay(struct upstream *upstream, const struct upstream *source);

node_answer daemon_on_sent;

// blocks.c

void tracker_start(struct daemon *node);
void tracker_tick(struct daemon *node, double now);
void tracker_stop(struct daemon *node);
void tracker_report(const struct daemon *node, const struct block *block);

// NULL if no block with this hash is being followed.
struct tracked_block *tracker_find(const struct daemon *node, const uint8_t *hash);

// For the table of the kind.
void daemon_follow(struct upstream *upstream, const struct block *block, enum following role);

// Follows it as the node's own, and returns true, unless it is being followed already.
bool daemon_adopt(struct daemon *node, const struct block *block);

// Each takes NULL for no.
void daemon_on_location(struct node_connection *connection, const struct block_location *location);
void daemon_on_search(struct node_connection *connection, const struct block_location *location);
