// Preloaded, makes the kernel seem to accept what it then ignores, as emulators and sandboxes do. IGNORED names the parts.

#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int ignores(const char *part) {
    const char *parts = getenv("IGNORED");
    return parts != NULL && strstr(parts, part) != NULL;
}

void *mmap(void *address, size_t length, int protection, int flags, int descriptor, off_t offset) {
    if (ignores("32bit")) flags &= ~MAP_32BIT;
    if (ignores("noreplace")) flags &= ~MAP_FIXED_NOREPLACE;
    if (ignores("hints") && !(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))) address = NULL;
    return (void *) syscall(SYS_mmap, address, length, protection, flags, descriptor, offset);
}

int madvise(void *address, size_t length, int advice) {
    return ignores("advice") ? 0 : syscall(SYS_madvise, address, length, advice);
}
