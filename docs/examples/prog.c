#include <stdio.h>

int sum_of_squares(int count) {
    int total = 0;
    for (int i = 1; i <= count; i++)
        total += i * i;
    // A place for a breakpoint.
    return total;
}

int main(int argc, char **argv) {
    printf("%d\n", sum_of_squares(9 + argc));
}
