#include "probe/elf_file.h"

#include "util/map.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_INDEX_MASK 0x7fff

extern const Elf64_Ehdr __ehdr_start;

struct table {
    Elf *elf;
    Elf_Data *data; /* NULL if the file has none */
    size_t names;
};

static struct table find_table(Elf *elf, uint32_t type) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return (struct table){elf, elf_getdata(section, NULL), header.sh_link};
    return (struct table){elf, NULL, 0};
}

static const char *name_at(const struct table *table, size_t offset) {
    const char *name = elf_strptr(table->elf, table->names, offset);
    return name ? name : "";
}

/* As after a download that was cut short. */
static bool is_truncated(Elf *elf, const GElf_Ehdr *header, uint64_t bytes) {
    GElf_Phdr segment;
    for (int i = 0; i < header->e_phnum; i++)
        if (!gelf_getphdr(elf, i, &segment) || segment.p_offset + segment.p_filesz > bytes)
            return true;
    return false;
}

static void read_dynamic(struct elf_file *file) {
    struct table table = find_table(file->elf, SHT_DYNAMIC);
    GElf_Dyn entry;
    for (int i = 0; table.data && gelf_getdyn(table.data, i, &entry) && entry.d_tag != DT_NULL;
         i++) {
        if (entry.d_tag == DT_NEEDED)
            VEC_PUSH(&file->needed, format_text("%s", name_at(&table, entry.d_un.d_val)));
        else if (entry.d_tag == DT_RPATH)
            file->rpath = name_at(&table, entry.d_un.d_val);
        else if (entry.d_tag == DT_RUNPATH)
            file->runpath = name_at(&table, entry.d_un.d_val);
    }
}

struct elf_file *elf_file_open(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct stat status;
    elf_version(EV_CURRENT);
    Elf *elf = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
                   ? elf_begin(fd, ELF_C_READ_MMAP, NULL)
                   : NULL;
    GElf_Ehdr header;
    bool is_whole = elf && gelf_getehdr(elf, &header) &&
                    !is_truncated(elf, &header, (uint64_t)status.st_size) &&
                    elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(fd);
    if (!is_whole)
        return NULL;
    struct elf_file *file = allocate(sizeof *file);
    file->path = path;
    file->elf = elf;
    file->is_foreign = header.e_machine != __ehdr_start.e_machine;
    read_dynamic(file);
    return file;
}

static uint64_t key_of(const char *symbol) {
    return hash_bytes(symbol, strlen(symbol));
}

static struct map exports_of(const struct elf_file *file) {
    struct map exports = {0};
    struct table table = file ? find_table(file->elf, SHT_DYNSYM) : (struct table){0};
    GElf_Sym symbol;
    for (int i = 1; table.data && gelf_getsym(table.data, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF)
            map_put(&exports, key_of(name_at(&table, symbol.st_name)), 1);
    return exports;
}

/* The numbers that a file gives to the versions that it needs of one library. */
static struct map versions_needed(const struct elf_file *file, const char *library) {
    struct map versions = {0};
    struct table table = find_table(file->elf, SHT_GNU_verneed);
    GElf_Verneed need = {.vn_next = 1};
    for (int at = 0; table.data && need.vn_next && gelf_getverneed(table.data, at, &need);
         at += (int)need.vn_next) {
        GElf_Vernaux version = {.vna_next = strcmp(name_at(&table, need.vn_file), library) == 0};
        for (int inner = at + (int)need.vn_aux;
             version.vna_next && gelf_getvernaux(table.data, inner, &version);
             inner += (int)version.vna_next)
            map_put(&versions, version.vna_other, 1);
    }
    return versions;
}

const char *elf_file_lacking_symbol(const struct elf_file *user, const char *name,
                                    const struct elf_file *library,
                                    const struct elf_file *other_copy) {
    struct map present = exports_of(library);
    struct map elsewhere = exports_of(other_copy);
    struct map versions = versions_needed(user, name);
    struct table symbols = find_table(user->elf, SHT_DYNSYM);
    struct table indexes = find_table(user->elf, SHT_GNU_versym);
    GElf_Sym symbol;
    /* A library stripped of its section headers shows no symbols, though it has them. */
    bool is_readable = find_table(library->elf, SHT_DYNSYM).data;
    for (int i = 1; is_readable && symbols.data && gelf_getsym(symbols.data, i, &symbol); i++) {
        if (symbol.st_shndx != SHN_UNDEF || GELF_ST_BIND(symbol.st_info) == STB_WEAK)
            continue;
        const char *wanted = name_at(&symbols, symbol.st_name);
        GElf_Versym index = 0;
        if (indexes.data)
            gelf_getversym(indexes.data, i, &index);
        bool is_its_own = map_get(&versions, index & VERSION_INDEX_MASK) ||
                          (index <= VER_NDX_GLOBAL && map_get(&elsewhere, key_of(wanted)));
        if (is_its_own && !map_get(&present, key_of(wanted)))
            return wanted;
    }
    return NULL;
}

bool elf_file_has_constant(const struct elf_file *file, const char *text) {
    struct table names = {file->elf, NULL, 0};
    elf_getshdrstrndx(file->elf, &names.names);
    GElf_Shdr header;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));) {
        if (!gelf_getshdr(each, &header) || strcmp(name_at(&names, header.sh_name), ".rodata") != 0)
            continue;
        const Elf_Data *data = elf_rawdata(each, NULL);
        return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text) + 1);
    }
    return false;
}
