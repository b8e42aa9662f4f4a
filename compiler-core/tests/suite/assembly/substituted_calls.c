// Makes gcc and glibc's headers call functions that the source does not name. With an argument, it
// overruns a buffer in one of several ways.
#define _GNU_SOURCE
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static char buffer[8];
const char *volatile seven = "1234567";
volatile int size = sizeof buffer;

static void fill(int way, int excess) {
    const char *text = excess ? "12345678" : seven;
    __asm__("" : "+r"(text));
    buffer[0] = 0;
    switch (way) {
    case 0: memcpy(buffer, text, size + excess); break;
    case 1: strcpy(buffer, text); break;
    case 2: strcat(buffer, text); break;
    case 3: sprintf(buffer, "%d%s", 1, text + 1); break;
    case 4: snprintf(buffer, size + excess, "%s!", text); break;
    case 5: strncpy(buffer, text, size + excess); break;
    case 6: {
        FILE *file = tmpfile();
        fprintf(file, "%.20s", text);
        rewind(file);
        fgets(buffer, size + 50, file);
    }
    }
    printf("%d %s\n", way, buffer);
}

static void show(unsigned __int128 value) {
    printf("%lx:%lx ", (long)(value >> 64), (long)value);
}

int main(int count, char **arguments) {
    if (count > 1)
        fill(arguments[1][0] - '0', 1);
    for (int way = 0; way <= 6; way++)
        fill(way, 0);
    for (int character = -128; character < 256; character++)
        printf("%x,%d,%d ", (*__ctype_b_loc())[character], tolower(character), toupper(character));
    putc_unlocked('\n', stdout);

    volatile __int128 numbers[] = {7, -3, (__int128)0x123456789abcdef << 60, -((__int128)1 << 100) - 1};
    for (int pair = 0; pair < 16; pair++) {
        __int128 left = numbers[pair / 4], right = numbers[pair % 4];
        unsigned __int128 bits = left;
        show(left / right), show(left % right), show(bits / right), show(bits % right);
        volatile double real = left;
        volatile float single = (float)(bits >> 2);
        show((__int128)(real / 3)), show((unsigned __int128)single), show((__int128)single / 2);
        printf("%a %a %a %a ", real, single, (double)bits, (float)left);
        printf("%d %d ", __builtin_popcountl(left), __builtin_clrsbl(left));
        printf("%a %a\n", __builtin_powi(1.1, pair * 3 - 20), __builtin_powif(1.1f, pair));
    }
    int number;
    sscanf(seven, "%3d", &number);
    printf("%d %.6f\n", number, sin(number) + cos(number));
}
