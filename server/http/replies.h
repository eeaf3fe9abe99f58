// Puts the coordinator's replies into HTTP.
#pragma once

#include "server/http/request.h"

// Sends the reply as the request's answer. For REPLY_SAVED, that is the saved row of the route's
// page.
struct reply_to reply_to_request(struct http_request *request);

// The handler that reply_to_request() uses, for a route's own handler to fall back on.
reply_handler http_send_reply;
