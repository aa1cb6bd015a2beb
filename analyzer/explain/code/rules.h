/* What a frame says by itself. */
#pragma once

#include "frameworks/frame_facts.h"
#include "frameworks/libraries.h"
#include "model/catalog.h"

/* What a single frame says, from its file and function alone. */
struct frame_facts frame_examine(const struct catalog *catalog, const struct frame *frame);

/* What the name of an operator, a range or a built-in function says. */
struct frame_facts label_examine(const char *name, enum frame_kind kind);
