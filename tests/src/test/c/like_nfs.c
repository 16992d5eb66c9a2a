/* For LD_PRELOAD: deletes files below the folder $LIKE_NFS as an NFS client deletes those that are
 * in use. It renames them to ".nfs…", and removes them when the process ends. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST = 16 };
static char renamed[MOST][PATH_MAX];
static _Atomic int count;

static int rename_or(const char* function, const char* path) {
  const char* folder = getenv("LIKE_NFS");
  struct stat status;
  if (strncmp(path, folder, strlen(folder)) || lstat(path, &status) || !S_ISREG(status.st_mode)) {
    return ((int (*)(const char*))dlsym(RTLD_NEXT, function))(path);
  }
  int index = count++;
  if (index >= MOST) abort();
  snprintf(renamed[index], PATH_MAX, "%.*s/.nfs%08d", (int)(strrchr(path, '/') - path), path,
           index);
  return rename(path, renamed[index]);
}

int unlink(const char* path) { return rename_or("unlink", path); }
int remove(const char* path) { return rename_or("remove", path); }

__attribute__((destructor)) static void remove_renamed(void) {
  for (int index = 0; index < count; index++) unlinkat(AT_FDCWD, renamed[index], 0);
}
