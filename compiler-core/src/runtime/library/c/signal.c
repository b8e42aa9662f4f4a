/* Signals come only from raise and abort. A fault stops the program, whatever handler is set. */
#include <errno.h>
#include <signal.h>

enum { SIGNAL_COUNT = 65, SIGSTOP = 19 };

void __default_signal_action(int number);

static __sighandler_t handlers[SIGNAL_COUNT];

__sighandler_t signal(int number, __sighandler_t handler) {
    if (number < 1 || number >= SIGNAL_COUNT || number == SIGKILL || number == SIGSTOP) {
        errno = EINVAL;
        return SIG_ERR;
    }
    __sighandler_t previous = handlers[number];
    handlers[number] = handler;
    return previous;
}

int raise(int number) {
    if (number < 0 || number >= SIGNAL_COUNT) {
        errno = EINVAL;
        return -1;
    }
    if (number == 0 || handlers[number] == SIG_IGN)
        return 0;
    if (handlers[number] == SIG_DFL)
        __default_signal_action(number);
    else
        handlers[number](number);
    return 0;
}

/* abort goes on here. */
void __abort_with_handler(void) {
    raise(SIGABRT);
    __default_signal_action(SIGABRT);
}
