// Finds a request's route, and checks that its token may use that route.
#pragma once

#include "server/http/request.h"

// The `admit` of the REST API's listener.
bool router_admit(struct http_request *request, const char *method, const char *path);
