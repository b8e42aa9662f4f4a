#ifndef _SETJMP_H
#define _SETJMP_H

typedef struct __jmp_buf_tag {
    long __words[25];
} jmp_buf[1];

int setjmp(jmp_buf);
int _setjmp(jmp_buf);
_Noreturn void longjmp(jmp_buf, int);
_Noreturn void _longjmp(jmp_buf, int);
#define setjmp(buffer) _setjmp(buffer)

#endif
