#include <stdio.h>

void sort(int *values, int count) {
    for (int next = 1; next < count; next++) {
        int value = values[next], place = next;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
}

int main(void) {
    int values[] = {3, 1, 2};
    sort(values, 3);
    printf("%d %d %d\n", values[0], values[1], values[2]);
}
