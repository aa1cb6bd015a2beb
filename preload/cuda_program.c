#include "cuda_program.h"

#include "base.h"

#include <fcntl.h>
#include <link.h>

/* A program smaller than this cannot hold the static runtime, and is not opened. */
#define STATIC_RUNTIME_BYTES_MIN (384U << 10)

static bool needs(const struct dl_phdr_info *object, const char *prefix) {
    const ElfW(Dyn) *entries = NULL;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entries = (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
    /* The loader leaves a read-only table's addresses as they are in the file. */
    names += names && names < object->dlpi_addr ? object->dlpi_addr : 0;
    for (const ElfW(Dyn) *entry = entries; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            starts_with((const char *)names + entry->d_un.d_val, prefix))
            return true;
    return false;
}

static bool read_at(int fd, void *to, size_t bytes, uint64_t offset) {
    return syscall(SYS_pread64, fd, to, bytes, offset) == (long)bytes;
}

/* Only the names of its sections, which are not mapped, show that nvcc compiled it. */
static bool has_device_code(void) {
    static const char SECTION[] = ".nv_fatbin";
    int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ElfW(Ehdr) header;
    ElfW(Shdr) table;
    char names[2048];
    size_t bytes = 0;
    if (read_at(fd, &header, sizeof header, 0) && header.e_shoff &&
        read_at(fd, &table, sizeof table, header.e_shoff + header.e_shstrndx * sizeof table))
        bytes = table.sh_size < sizeof names ? table.sh_size : sizeof names;
    bool found = bytes && read_at(fd, names, bytes, table.sh_offset) &&
                 memmem(names, bytes, SECTION, sizeof SECTION);
    close_quietly(fd);
    return found;
}

static int visit(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    size_t *program_bytes = context;
    bool is_program = !*program_bytes;
    for (int i = 0; is_program && i < object->dlpi_phnum; i++)
        *program_bytes +=
            object->dlpi_phdr[i].p_type == PT_LOAD ? object->dlpi_phdr[i].p_filesz : 0;
    /* CUDA's own libraries may be preloaded into programs that have no use for them. */
    if (starts_with(base_name(object->dlpi_name), "libcu"))
        return false;
    return needs(object, "libcudart") || (is_program && needs(object, "libcuda.so"));
}

bool is_cuda_program(void) {
    size_t program_bytes = 0;
    return dl_iterate_phdr(visit, &program_bytes) ||
           (program_bytes >= STATIC_RUNTIME_BYTES_MIN && has_device_code());
}
