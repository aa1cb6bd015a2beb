/* Python code objects, copied out of the job, and the frames that they give. */
#pragma once

#include "store/writer.h"

struct python_code {
    uint32_t file;
    uint32_t function;
    int32_t first_line;
    uint32_t table_bytes;
    uint32_t minor; /* the version, which decides the table's format */
    uint8_t *table;
};

/* Shared by all of a job's processes, since forks have the same code. */
struct python_codes {
    VEC(struct python_code) codes;
    struct map by_content;
    struct map frames;
};

/* `text` is what follows a record_code. Returns a nonzero number for the code. */
uint32_t python_codes_add(struct python_codes *codes, struct writer *writer, uint32_t minor,
                          const struct record_code *record, const uint8_t *text);

uint32_t python_codes_frame(struct python_codes *codes, struct writer *writer, uint32_t code,
                            uint64_t offset);

void python_codes_free(struct python_codes *codes);
