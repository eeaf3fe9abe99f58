// What the routes that call the coordinator share.
#pragma once

#include "server/http/request.h"

// One whose answers go to this request.
struct caller caller_of(struct http_request *request);

// Decodes the body and makes the call. Returns false if the body is not as it should be.
typedef bool body_handler(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                          struct error *error);

void with_body(struct http_request *request, body_handler *handle);

// Refuses the request if it has any. An operator's slip must not be passed over.
bool has_no_parameters(struct http_request *request);

// An empty chain becomes the pool's usual one.
void fill_in_chain(const struct coordinator *coordinator, char chain[CHAIN_NAME_MAX]);
