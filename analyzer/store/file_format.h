/* The container of a recording: a header, then checksummed, compressed blocks. Little-endian.
 * docs/internals/recording-format.md describes it; a released version must stay readable. */
#pragma once

#include "format.h"

#include <assert.h>
#include <stddef.h>
#include <zlib.h>

#define EVENTS_FILE "events.gpuwhy"
/* A long recording goes on in these, numbered from 1. */
#define PART_FILE "part-%06u.gpuwhy"
/* An empty file, which takes no room: the collector could not write this many last seconds. */
#define SHORTFALL_FILE "unwritten-%us"
/* A finished recording in brief: the same container, with a history and no events. */
#define SUMMARY_FILE "summary.gpuwhy"
/* The fact that marks one. Its value lists the causes of findings that only the events can give. */
#define SUMMARY_FACT "summary"
#define REPORT_FILE "report.txt"
#define PAGE_FILE "report.html"
#define FILE_MAGIC "GPUWHY\r\n"
#define FILE_VERSION 5U
#define FILE_VERSION_OLDEST 4U
#define BLOCK_BYTES_MAX (16U << 20)

struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of what follows it in the header */
    int64_t start_realtime;
    int64_t start_monotonic;
    char job[96]; /* also the name of the collector's socket */
    char host[72];
};

struct block_header {
    uint32_t checksum; /* of the two sizes and the stored bytes */
    uint32_t stored_bytes;
    uint32_t raw_bytes;
};

static_assert(sizeof(struct file_header) == 200, "the header is part of the format");
static_assert(sizeof(struct block_header) == 12, "the header is part of the format");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they lie");

static inline uint32_t file_header_checksum(const struct file_header *header) {
    const size_t skip = offsetof(struct file_header, start_realtime);
    return (uint32_t)crc32(0, (const Bytef *)header + skip, sizeof *header - skip);
}

static inline uint32_t block_checksum(const struct block_header *header, const void *stored) {
    const size_t skip = offsetof(struct block_header, stored_bytes);
    uLong sizes = crc32(0, (const Bytef *)header + skip, sizeof *header - skip);
    return (uint32_t)crc32(sizes, stored, header->stored_bytes);
}
