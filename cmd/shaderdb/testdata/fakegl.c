// A stand-in for libEGL and the OpenGL driver behind it. A program's instructions are the bytes of
// its last shader plus EXTRA, and words in a shader make the driver misbehave.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef EXTRA
#define EXTRA 0
#endif

static void (*callback)(unsigned, unsigned, unsigned, unsigned, int, const char *, void *);
static char source[1 << 16];

static long succeed(void) { return 1; }
static void set_callback(void *f) { callback = f; }
static void set_source(unsigned shader, int n, const char **text) { snprintf(source, sizeof source, "%s", text[0]); }
static void get_status(unsigned object, unsigned name, int *value) { *value = !strstr(source, "REFUSE"); }
static void get_log(unsigned object, int size, int *length, char *log) { *length = sprintf(log, "warning: hm\n0:1(1): error: no\n"); }

static const char *get_string(unsigned name) {
    const char *renderer = getenv("FAKE_RENDERER");
    return name == 0x1f01 ? (renderer ? renderer : "Fake GPU") : name == 0x1f02 ? "4.6 Mesa 99.0 (git-0123abcdef)" : "GL_ARB_present";
}

// Like a real driver, it compiles and speaks on a thread of its own.
static void *compile(void *unused) {
    char message[128];
    const char *extra = getenv("FAKE_EXTRA"), *cache = getenv("MESA_SHADER_CACHE_DISABLE");
    if (strstr(source, "CRASH")) fputs("Assertion failed\n", stderr), abort();
    while (strstr(source, "HANG")) continue;
    while (strstr(source, "HOARD")) memset(malloc(1 << 20), 1, 1 << 20);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / (extra ? 200 : 1000);) continue;
    if (!cache || strcmp(cache, "true")) return NULL;
    sprintf(message, "FS SIMD8 shader: %d inst, %s0 loops\n", (int)strlen(source) + EXTRA + (extra ? atoi(extra) : 0),
            strstr(source, "NOVEL") ? "7 novel things, " : "");
    callback(0x8248, 0x8251, 0, 0x826b, -1, message, NULL);
    return NULL;
}

static void link_program(void) {
    pthread_t thread;
    if (strstr(source, "WILD")) *(volatile int *)8 = 0;
    pthread_create(&thread, NULL, compile, NULL);
    pthread_join(thread, NULL);
}

void *eglGetProcAddress(const char *name) {
    const struct { const char *name; void *function; } functions[] = {
        {"glDebugMessageCallback", set_callback}, {"glShaderSource", set_source}, {"glGetShaderiv", get_status},
        {"glGetProgramiv", get_status}, {"glGetShaderInfoLog", get_log}, {"glGetString", get_string}, {"glLinkProgram", link_program},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (!strcmp(name, functions[i].name)) return functions[i].function;
    return succeed;
}
