/* The runtime of a Toy program: its input, its output, and its faults. */
#define _GNU_SOURCE
#include <ctype.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

/* Makes a stack overflow strike here, and not halfway through changing stdout's buffer. */
static __attribute__((noinline)) void reserve_stack(void) {
    volatile char room[16384];
    room[0] = 0;
    (void)room[0];
}

static _Noreturn void stop(int status, const char *message) {
    fflush(stdout);
    fprintf(stderr, "error: %s\n", message);
    _exit(status);
}

long print_int(long number) {
    reserve_stack();
    printf("%ld\n", number);
    return 0;
}

/* Some editors start a file of input with a byte order mark. */
static int first_byte(void) {
    static int has_started;
    int byte = getchar();
    if (!has_started && byte == 0xEF && getchar() == 0xBB && getchar() == 0xBF) byte = getchar();
    has_started = 1;
    return byte;
}

long read_int(void) {
    reserve_stack();
    int byte = first_byte();
    while (isspace(byte)) byte = getchar();
    if (byte == EOF) stop(1, "input() reached the end of the input");

    int is_negative = byte == '-';
    if (byte == '-' || byte == '+') byte = getchar();
    long number = 0;
    do {
        int digit = is_negative ? '0' - byte : byte - '0';
        if (!isdigit(byte) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, digit, &number))
            stop(1, "input() expected an integer");
        byte = getchar();
    } while (byte != EOF && !isspace(byte));
    return number;
}

long exit_program(long status) {
    reserve_stack();
    exit(status & 255);
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)info;
    /* Toy has no pointers, so the end of the stack is the only bad address that it can reach. */
    if (signal == SIGSEGV) stop(128 + signal, "stack overflow");
    /* The processor does not say which fault it was, but only one dividend can overflow. */
    if (((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] == LONG_MIN)
        stop(128 + signal, "division overflow or division by zero: the least int was divided by -1 or 0");
    stop(128 + signal, "division by zero");
}

/* The handler has a stack of its own, since the program's may be full. */
static __attribute__((constructor)) void catch_faults(void) {
    static char handler_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGFPE, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
}
