/* Someone else's preload, which doubles each "x" written. It loops if RTLD_NEXT finds itself. */
#include <dlfcn.h>
#include <unistd.h>

ssize_t write(int fd, const void *from, size_t bytes) {
    ssize_t (*next)(int, const void *, size_t) =
        (ssize_t(*)(int, const void *, size_t))dlsym(RTLD_NEXT, "write");
    if (bytes == 1 && *(const char *)from == 'x')
        return next(fd, "xx", 2) / 2;
    return next(fd, from, bytes);
}
