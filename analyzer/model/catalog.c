#include "model/catalog.h"

void catalog_init(struct catalog *catalog) {
    *catalog = (struct catalog){0};
    VEC_PUSH(&catalog->strings, copy_bytes("", 0));
    VEC_EXTEND(&catalog->frames, 1);
    VEC_EXTEND(&catalog->stacks, 1);
    VEC_EXTEND(&catalog->targets, 1);
    VEC_EXTEND(&catalog->processes, 1);
    VEC_EXTEND(&catalog->threads, 1);
    VEC_EXTEND(&catalog->devices, 1);
    VEC_EXTEND(&catalog->streams, 1);
}

void catalog_free(struct catalog *catalog) {
    VEC_EACH (text, &catalog->strings)
        free(*text);
    VEC_FREE(&catalog->strings);
    VEC_FREE(&catalog->frames);
    VEC_FREE(&catalog->stacks);
    VEC_FREE(&catalog->targets);
    VEC_FREE(&catalog->processes);
    VEC_FREE(&catalog->threads);
    VEC_FREE(&catalog->devices);
    VEC_FREE(&catalog->streams);
}
