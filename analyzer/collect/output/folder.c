#include "collect/output/folder.h"

#include "store/file_format.h"
#include "util/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NAME_ATTEMPTS 1000

void folder_choose(struct folder *folder, const char *named, pid_t job) {
    *folder = (struct folder){.named = named && named[0]};
    time_t now = time(NULL);
    struct tm local;
    char stamp[32] = "";
    if (localtime_r(&now, &local))
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", &local);
    folder->path =
        folder->named ? format_text("%s", named) : format_text("gpuwhy-%s-%d", stamp, job);
}

static bool make_path(char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        path[--length] = '\0';
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

/* Several collectors may share the folder, even from containers with the same host name and pid. */
static char *make_own_folder(const char *parent, const char *host) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char *path =
            format_text("%s/%.*s-%d", parent, (int)strcspn(host, "/"), host, getpid() + attempt);
        if (mkdir(path, 0700) == 0)
            return path;
        int error = errno;
        free(path);
        errno = error;
        if (error != EEXIST)
            break;
    }
    return NULL;
}

int folder_check(struct folder *folder) {
    AUTO_FREE char *inside = format_text("%s/.", folder->path);
    return make_path(folder->path) && access(inside, W_OK | X_OK) == 0 ? 0 : errno;
}

int folder_create(struct folder *folder, const char *host) {
    if (!make_path(folder->path) || !(folder->own_path = make_own_folder(folder->path, host)))
        return -1;
    AUTO_FREE char *events = format_text("%s/%s", folder->own_path, EVENTS_FILE);
    return open(events, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

void folder_free(struct folder *folder) {
    free(folder->path);
    free(folder->own_path);
}
