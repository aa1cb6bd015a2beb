#include "util/map.h"

#include "util/memory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct map_entry {
    uint64_t key;
    uint32_t value;
};

uint64_t hash_bytes(const void *bytes, size_t length) {
    return XXH3_64bits(bytes, length);
}

static struct map_entry *find(const struct map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t index = ((key ^ key >> 32) * 0x9e3779b97f4a7c15ULL >> 32) & mask;
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & mask;
    return &map->entries[index];
}

uint32_t map_get(const struct map *map, uint64_t key) {
    return map->capacity ? find(map, key)->value : 0;
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = allocate(map->capacity * sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *find(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void map_put(struct map *map, uint64_t key, uint32_t value) {
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_entry *entry = find(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

void map_free(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}
