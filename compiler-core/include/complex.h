#error "<complex.h>: complex numbers are not supported"
