/* What a single frame says, from its file and function alone. */
#pragma once

#include "frameworks/libraries.h"
#include "model/catalog.h"

struct frame_facts frame_examine(const struct catalog *catalog, const struct frame *frame);
