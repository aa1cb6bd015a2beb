/* What the name of an operator, a range or a built-in function says. */
#pragma once

#include "frameworks/frame_facts.h"
#include "model/catalog.h"

struct frame_facts label_examine(const char *name, enum frame_kind kind);
