/* A fake NVRTC. Its "CUBIN" and its PTX are text that the fake driver loads: the options, and an
 * entry for each word after "__global__ void". It knows no symbols, and fails only for an
 * #include <...> that is in none of the -I folders.
 *
 * Define these to make another version: */
#ifndef MAJOR
#define MAJOR 13
#endif
#ifndef MINOR
#define MINOR 0 /* From 13.3 on it carries the headers bundled.h and cccl/bundled_cccl.h. */
#endif
#ifndef KNOWN
#define KNOWN 75, 80, 90
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMPILATION = 6, BUILTIN_OPERATION_FAILURE = 7, NAME_NOT_VALID = 10, PATH_SIZE = 4096 };
typedef struct {
  char *source, *image, log[256];
  size_t image_size;
} Program;

static const int known[] = {KNOWN};

int nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = MINOR;
  return 0;
}
int nvrtcGetNumSupportedArchs(int* out) {
  *out = sizeof known / sizeof *known;
  return 0;
}
int nvrtcGetSupportedArchs(int* out) {
  memcpy(out, known, sizeof known);
  return 0;
}

int nvrtcCreateProgram(Program** out, const char* source) {
  *out = calloc(1, sizeof **out);
  (*out)->source = strdup(source);
  return 0;
}
int nvrtcDestroyProgram(Program** program) {
  free((*program)->source);
  free((*program)->image);
  free(*program);
  return 0;
}

static int finds(const char* header, int count, const char** options) {
  for (int i = 0; i < count; i++) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", options[i] + 2, header);
    if (!strncmp(options[i], "-I", 2) && !access(path, R_OK)) return 1;
  }
  return 0;
}

int nvrtcCompileProgram(Program* program, int count, const char** options) {
  char name[128];
  for (char* at = program->source; (at = strstr(at, "#include <")); at++) {
    if (sscanf(at, "#include <%127[^>]", name) == 1 && !finds(name, count, options)) {
      snprintf(program->log, sizeof program->log, "cannot open source file \"%s\"", name);
      return COMPILATION;
    }
  }
  FILE* image = open_memstream(&program->image, &program->image_size);
  fprintf(image, ".version %d.%d", MAJOR, MINOR);
  for (int i = 0; i < count; i++) fprintf(image, " %s", options[i]);
  fprintf(image, "\n.target sm_00\n");
  for (char* at = program->source; (at = strstr(at, "__global__ void ")); at++) {
    if (sscanf(at, "__global__ void %127[a-z0-9A-Z]", name) == 1)
      fprintf(image, ".entry %s() {}\n", name);
  }
  return fclose(image);
}

int nvrtcGetProgramLogSize(Program* program, size_t* out) {
  *out = strlen(program->log) + 1;
  return 0;
}
int nvrtcGetProgramLog(Program* program, char* out) {
  strcpy(out, program->log);
  return 0;
}
int nvrtcGetCUBINSize(Program* program, size_t* out) {
  *out = program->image_size;
  return 0;
}
int nvrtcGetCUBIN(Program* program, char* out) {
  memcpy(out, program->image, program->image_size);
  return 0;
}
int nvrtcGetPTXSize(Program* program, size_t* out) { return nvrtcGetCUBINSize(program, out); }
int nvrtcGetPTX(Program* program, char* out) { return nvrtcGetCUBIN(program, out); }
int nvrtcAddNameExpression(Program* program, const char* address) { return 0; }
int nvrtcGetLoweredName(Program* program, const char* address, const char** out) {
  return NAME_NOT_VALID;
}

#if MAJOR * 100 + MINOR >= 1303
static int create(const char* folder, const char* name) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  for (char* slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(path, 0777);
    *slash = '/';
  }
  FILE* file = fopen(path, "w");
  return file && !fclose(file);
}

int nvrtcInstallBundledHeaders(const char* folder, unsigned flags, const char** why) {
  int created = create(folder, "bundled.h") && create(folder, "cccl/bundled_cccl.h");
  *why = created ? NULL : "failed to create directory";
  return created ? 0 : BUILTIN_OPERATION_FAILURE;
}
#endif
