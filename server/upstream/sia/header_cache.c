#include "server/upstream/sia/header_cache.h"

#include <sys/param.h>

#include "common/clock.h"

enum { REPLY_SIZE = ID_SIZE + HEADER_SIZE };

static bool read_header(const struct reply *reply, struct draft *draft, struct failure *failure) {
    memset(draft, 0, sizeof *draft);
    if (reply->size != REPLY_SIZE)
        return fail(&failure->cause, "the answer has %zu bytes, and not a target and a header's %d",
                    reply->size, REPLY_SIZE);
    memcpy(draft->target, reply->text, ID_SIZE);
    uint8_t *header = memcpy(draft->edition.mould.header, &reply->text[ID_SIZE], HEADER_SIZE);
    memset(&header[SIA_NONCE], 0, SIA_TIME - SIA_NONCE);
    return true;
}

static void keep(struct stock *stock, const struct draft *draft) {
    if (stock->count < STOCK_MAX)
        memcpy(stock->headers[stock->count++], draft->edition.mould.header, HEADER_SIZE);
}

// Those of an earlier edition lack its transactions, and the node may have forgotten them.
static void clear_out(struct stock *stock) {
    const struct upstream *upstream = &stock->node.upstream;
    if (stock->edition == upstream->edition)
        return;
    stock->wanted -= MIN(stock->count, stock->wanted) / 2;
    stock->count = 0;
    stock->edition = upstream->edition;
    memcpy(stock->headers[stock->count++], upstream_edition(upstream, stock->edition)->mould.header,
           HEADER_SIZE);
}

static line_answer on_spare;

// There is no long poll, so its line is free for this.
static void restock(struct stock *stock) {
    struct daemon *node = &stock->node;
    if (node->upstream.state == UPSTREAM_READY && stock->count <= stock->wanted &&
        !line_is_busy(&node->waiting))
        line_get(&node->waiting, on_spare, "%s", stock->path);
}

static bool on_spare(struct line *line, const struct reply *reply, struct failure *failure) {
    struct stock *stock = stock_of(line->node);
    struct upstream *upstream = &line->node->upstream;
    struct draft draft;
    if (!read_header(reply, &draft, failure))
        return false;
    if (upstream->state != UPSTREAM_READY ||
        !upstream_is_on(upstream, draft.edition.mould.header) ||
        memcmp(draft.target, upstream->job.difficulty.target, ID_SIZE) != 0)
        return true;
    clear_out(stock);
    keep(stock, &draft);
    upstream->host->changed(upstream->host->context);
    restock(stock);
    return true;
}

static bool on_template(struct line *line, const struct reply *reply, struct failure *failure) {
    const struct stock *stock = stock_of(line->node);
    struct draft draft;
    if (!read_header(reply, &draft, failure))
        return false;
    // A block has come between the two questions, so its height must be asked for.
    if (stock->knows_tip && memcmp(draft.edition.mould.header, stock->tip, ID_SIZE) != 0) {
        line->node->ask_due = 0;
        return true;
    }
    draft.height = stock->knows_tip ? stock->tip_height + 1 : 0;
    return daemon_hear_template(line, &draft, failure);
}

void stock_ask_template(struct line *line, const char *poll_id) {
    line_get(line, on_template, "%s", stock_of(line->node)->path);
}

void stock_tick(struct upstream *upstream, double now) {
    struct stock *stock = stock_of(daemon_of(upstream));
    daemon_tick(upstream, now);
    clear_out(stock);
    restock(stock);
}

bool stock_mint(struct upstream *upstream, uint64_t extranonce, uint8_t *header) {
    struct stock *stock = stock_of(daemon_of(upstream));
    clear_out(stock);
    bool any = stock->count > 0;
    if (any)
        memcpy(header, stock->headers[--stock->count], HEADER_SIZE);
    else
        stock->wanted = MIN(stock->wanted + 1, STOCK_MAX - 1);
    restock(stock);
    return any;
}

void stock_send(struct line *line, line_answer *answer, const uint8_t header[HEADER_SIZE]) {
    line_post(line, answer, stock_of(line->node)->path, header, HEADER_SIZE);
}
