#error "<stdatomic.h>: atomics are not supported"
