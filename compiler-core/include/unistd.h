#ifndef _UNISTD_H
#define _UNISTD_H

typedef unsigned long size_t;
typedef long ssize_t, off_t, intptr_t;
typedef int pid_t;
typedef unsigned int useconds_t;

#define NULL ((void *)0)
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
int close(int);
int isatty(int);
int access(const char *, int);
int unlink(const char *);
unsigned int sleep(unsigned int);
int usleep(useconds_t);
pid_t getpid(void);
_Noreturn void _exit(int);

#endif
