/* A native `main` for `--call`. ARGUMENTS is defined as the call's, and the file in argv[1] has
   its strings and arrays: for each, its size, its bytes, and the pointers to put into it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void toyc_callee();

static unsigned long read_number(FILE *file) {
    unsigned long number = 0;
    fread(&number, sizeof number, 1, file);
    return number;
}

/* A float travels in the low half of the same place. */
static double floating(unsigned long bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

int main(int argc, char **argv) {
    FILE *file = fopen(argv[1], "rb");
    unsigned long count = read_number(file);
    char **blocks = calloc(count, sizeof *blocks);
    for (unsigned long index = 0; index < count; index++) {
        unsigned long size = read_number(file);
        blocks[index] = malloc(size);
        fread(blocks[index], 1, size, file);
        for (unsigned long left = read_number(file); left > 0; left--) {
            char *place = blocks[index] + read_number(file);
            memcpy(place, &blocks[read_number(file)], sizeof *blocks);
        }
    }
    fclose(file);
    toyc_callee(ARGUMENTS);
}
