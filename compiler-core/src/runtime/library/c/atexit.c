#include <stdlib.h>

static struct handler {
    void (*function)(void);
    struct handler *earlier;
} *latest;

int atexit(void (*function)(void)) {
    struct handler *handler = malloc(sizeof *handler);
    if (!handler)
        return -1;
    handler->function = function;
    handler->earlier = latest;
    latest = handler;
    return 0;
}

/* exit, and a return from main, go on here. A handler may register others, or call exit. */
void __exit_with_handlers(int status) {
    while (latest) {
        void (*function)(void) = latest->function;
        latest = latest->earlier;
        function();
    }
    _Exit(status);
}
