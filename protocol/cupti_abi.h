/* The few facts about CUPTI's binary interface that the library relies on. They hold from CUDA 11.8
 * to 13, and the tests check each against the headers of every major version. Records grow between
 * versions, so only cuptiActivityGetNextRecord may step from one to the next. */
#ifndef GPUWHY_CUPTI_ABI_H
#define GPUWHY_CUPTI_ABI_H

enum {
    ABI_ERROR_END_OF_BUFFER = 12,
    ABI_ERROR_NOT_INITIALIZED = 15,
    ABI_ERROR_OTHER_SUBSCRIBER = 39,
    ABI_FLUSH_FORCED = 1,
    ABI_THREAD_ID_DEFAULT = 0,
    ABI_THREAD_ID_SYSTEM = 1,
    ABI_DOMAIN_DRIVER = 1,
    ABI_DOMAIN_RUNTIME = 2,
    ABI_CALLBACK_ENTER = 0,

    ABI_KIND_COPY = 1,
    ABI_KIND_MEMSET = 2,
    ABI_KIND_SERIAL_KERNEL = 3,
    ABI_KIND_DRIVER = 4,
    ABI_KIND_RUNTIME = 5,
    ABI_KIND_DEVICE = 8,
    ABI_KIND_KERNEL = 10, /* the concurrent kind: the plain one serialises kernels */
    ABI_KIND_PEER_COPY = 22,

    ABI_COPY_HOST_TO_DEVICE = 1,
    ABI_COPY_DEVICE_TO_HOST = 2,
    ABI_COPY_HOST_TO_ARRAY = 3,
    ABI_COPY_ARRAY_TO_HOST = 4,
    ABI_COPY_HOST_TO_HOST = 9,
    ABI_MEMORY_PAGEABLE = 1,
};

/* From CUPTI 13.3, which can serve several subscribers. */
enum {
    ABI_ATTRIBUTE_THREAD_ID = 21,
    ABI_ATTRIBUTE_CLOCK = 22,
    ABI_SUBSCRIBER_NAME = 8,
    ABI_SUBSCRIBER_ALLOWS_OTHERS = 32,
    ABI_SUBSCRIBER_BYTES = 40,
};

/* Byte offsets. */
enum {
    ABI_CALLBACK_SITE = 0,

    ABI_WORK_START = 16, /* kernels, copies and memsets alike */
    ABI_WORK_END = 24,

    ABI_KERNEL_REGISTERS = 6,
    ABI_KERNEL_DEVICE = 40,
    ABI_KERNEL_CONTEXT = 44,
    ABI_KERNEL_STREAM = 48,
    ABI_KERNEL_GRID = 52,
    ABI_KERNEL_BLOCK = 64,
    ABI_KERNEL_STATIC_SHARED = 76,
    ABI_KERNEL_DYNAMIC_SHARED = 80,
    ABI_KERNEL_CORRELATION = 92,
    ABI_KERNEL_NAME = 104,

    ABI_COPY_DIRECTION = 4,
    ABI_COPY_SOURCE_MEMORY = 5,
    ABI_COPY_TARGET_MEMORY = 6,
    ABI_COPY_BYTES = 8, /* from here to the correlation, memsets too */
    ABI_COPY_DEVICE = 32,
    ABI_COPY_CONTEXT = 36,
    ABI_COPY_STREAM = 40,
    ABI_COPY_CORRELATION = 44,
    ABI_COPY_RUNTIME_CORRELATION = 48,
    ABI_PEER_COPY_CORRELATION = 60,

    ABI_API_ID = 4,
    ABI_API_START = 8,
    ABI_API_END = 16,
    ABI_API_THREAD = 28,
    ABI_API_CORRELATION = 32,
    ABI_API_RESULT = 36,

    ABI_DEVICE_WARP_THREADS = 32,
    ABI_DEVICE_SMS = 44,
    ABI_DEVICE_SM_WARPS = 52,
    ABI_DEVICE_SM_BLOCKS = 56,
    ABI_DEVICE_SM_SHARED = 60,
    ABI_DEVICE_SM_REGISTERS = 64,
    ABI_DEVICE_MAJOR = 104,
    ABI_DEVICE_MINOR = 108,
    ABI_DEVICE_ID = 112,
    ABI_DEVICE_UUID = 120,
    ABI_DEVICE_NAME = 136,
    ABI_DEVICE_IS_MIG = 145,
    ABI_DEVICE_MIG_UUID = 160,
};

#endif
