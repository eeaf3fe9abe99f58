// Puts the coordinator's replies into HTTP.
#pragma once

#include "server/http/request.h"

// REPLY_SAVED is answered with that row of the route's page.
struct reply_to reply_to_request(struct http_request *request);

// The handler of that, for a route's own handler to fall back on.
reply_handler http_send_reply;
