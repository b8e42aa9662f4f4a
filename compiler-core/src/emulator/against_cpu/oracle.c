/* Runs machine code on the real processor, for the emulator's tests.
 *
 * Each case on stdin is some code and a state. A signal handler loads the state into the
 * interrupted context. The code runs until it faults or meets one of the int3 around it, and the
 * handler for that writes down the state. The layouts match those in mod.rs. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, STATUS_FLAGS = 0xcd5, INT3 = 0xcc };

static unsigned char code[32];
static struct {
    uint64_t signal, rip, flags, general[16];
    unsigned char vectors[256], upper_halves[256], data[256];
} state;

static const int register_slots[16] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};
static sigjmp_buf finished;

/* A signal frame has the layout of XSAVE. A mask there says which parts are present. */
enum { PRESENT_PARTS = 512, UPPER_HALVES = 576, SSE_PART = 2, AVX_PART = 4 };

static void enter(int signal, siginfo_t *info, void *context) {
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    for (int number = 0; number < 16; number++)
        machine->gregs[register_slots[number]] = state.general[number];
    machine->gregs[REG_RIP] = state.rip;
    machine->gregs[REG_EFL] = (machine->gregs[REG_EFL] & ~STATUS_FLAGS) | state.flags;
    memcpy(machine->fpregs->_xmm, state.vectors, sizeof state.vectors);
    if (__builtin_cpu_supports("avx")) {
        unsigned char *frame = (unsigned char *)machine->fpregs;
        frame[PRESENT_PARTS] |= SSE_PART | AVX_PART;
        memcpy(frame + UPPER_HALVES, state.upper_halves, sizeof state.upper_halves);
    }
}

static void leave(int signal, siginfo_t *info, void *context) {
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    for (int number = 0; number < 16; number++)
        state.general[number] = machine->gregs[register_slots[number]];
    state.signal = signal == SIGTRAP ? 0 : signal == SIGBUS ? SIGSEGV : signal;
    state.rip = machine->gregs[REG_RIP] - (signal == SIGTRAP);
    state.flags = machine->gregs[REG_EFL] & STATUS_FLAGS;
    memcpy(state.vectors, machine->fpregs->_xmm, sizeof state.vectors);
    if (__builtin_cpu_supports("avx")) {
        unsigned char *frame = (unsigned char *)machine->fpregs;
        memset(state.upper_halves, 0, sizeof state.upper_halves);
        if (frame[PRESENT_PARTS] & AVX_PART)
            memcpy(state.upper_halves, frame + UPPER_HALVES, sizeof state.upper_halves);
    }
    siglongjmp(finished, 1);
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigaction(signal, &action, NULL);
}

int main(void) {
    static char handler_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    handle(SIGUSR1, enter);
    const int endings[] = {SIGTRAP, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t index = 0; index < sizeof endings / sizeof *endings; index++)
        handle(endings[index], leave);

    unsigned char *text = mmap((void *)0x400000, 3 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (text == MAP_FAILED)
        return perror("mmap"), 1;
    memset(text, INT3, PAGE);
    while (fread(code, sizeof code, 1, stdin) && fread(&state, sizeof state, 1, stdin)) {
        memcpy((void *)state.rip, code, sizeof code);
        memcpy((void *)DATA_ADDRESS, state.data, sizeof state.data);
        if (!sigsetjmp(finished, 0))
            raise(SIGUSR1);
        memcpy(state.data, (void *)DATA_ADDRESS, sizeof state.data);
        fwrite(&state, sizeof state, 1, stdout);
    }
    return 0;
}
