"""For SCHEMATHESIS_HOOKS. All of schemathesis's checks run, and these are the only exceptions."""

import contextlib
import re

import schemathesis

# Refusals under rules that openapi.json gives in words, as JSON Schema cannot state them.
RULES = [
    "from is later than to",
    "step is too small",
    "a string holds a NUL",
    "(busy_seconds|idle_seconds: \\w+) must be a number from 0 to",
    'with stop "all", count may be at most',
    "count runs past the largest nonce",
    "difficulty must be a whole number from 1 to 2\\^(64|256|512)",
    "seed (of plonky3 must be|must be 64)",
    "a nonce of rpx must be below",
    "address (fails its checksum|is not on the Quantus network|must be|cannot hold)",
    "numbers\\[\\d+\\] |each of numbers is too large|b[12] must be a whole number",
    "b2 must be 0, or above b1|digits needs over|done_digits (is only for|must be less than)",
    "cannot be given for a search|stop must be factored or first for a search",
    "(numbers times curves|first_sigma \\+ curves) may be at most",
    "declined must come with release",
    "the devnet has no addresses",
    "time is in the future",
    "^from (must|is|has|needs)|currency must be three letters",
    "url must be a URL",
    "name (must have no '/'|is too long for)",
    "is nothing but spaces",
    "amount must be a whole number of base units, in digits, below 2\\^128",
]


@schemathesis.hook
def filter_failure(context, failure, case, response):
    if "use_after_free" in failure.checks:
        return case.path != "/v1/jobs/{job}"  # DELETE cancels a job, and keeps what it found.
    if "positive_data_acceptance" in failure.checks and response.status_code == 400:
        return not re.search("|".join(RULES), response.json()["error"]["message"])
    return True


@schemathesis.hook
def before_call(context, case, **_):
    """Shortens a valid wait_seconds, which would only make the test wait."""
    # The server would post to whatever host a generated URL happened to name.
    if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
        case.body["url"] = ""
    for part in case.query, case.body:
        with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError):
            if (
                not isinstance(part["wait_seconds"], bool)
                and 0 < float(part["wait_seconds"]) <= 300
            ):
                part["wait_seconds"] = type(part["wait_seconds"])(0)
