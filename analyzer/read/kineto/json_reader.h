/* Streams a JSON document to a handler, keeping only the members that it names. */
#pragma once

#include "read/kineto/json_cutter.h"

/* Reads as far as the document is sound. Past a limit, it sets the input's refusal. */
struct ending json_read(struct input *input, const struct json_handler *handler);
