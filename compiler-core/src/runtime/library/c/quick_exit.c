#include <stdlib.h>

static void (*handlers[32])(void);
static size_t handler_count;

int at_quick_exit(void (*function)(void)) {
    if (handler_count == sizeof handlers / sizeof *handlers)
        return -1;
    handlers[handler_count++] = function;
    return 0;
}

void quick_exit(int status) {
    while (handler_count > 0)
        handlers[--handler_count]();
    _Exit(status);
}
