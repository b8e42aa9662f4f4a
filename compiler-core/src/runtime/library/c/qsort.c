/* A merge sort. It is stable, and makes the same comparisons in the same order as glibc's. */
#include <stdlib.h>
#include <string.h>

typedef int (*comparison)(const void *, const void *);

static void merge_sort(char *elements, size_t count, size_t size, comparison compare, char *spare) {
    if (count < 2)
        return;
    char *middle = elements + count / 2 * size, *end = elements + count * size;
    merge_sort(elements, count / 2, size, compare, spare);
    merge_sort(middle, count - count / 2, size, compare, spare);

    char *left = elements, *right = middle, *merged = spare;
    while (left < middle && right < end) {
        char *next;
        if (compare(left, right) <= 0) {
            next = left;
            left += size;
        } else {
            next = right;
            right += size;
        }
        /* The usual sizes are worth the saving of a call. */
        if (size == sizeof(int))
            *(int *)merged = *(int *)next;
        else if (size == sizeof(long))
            *(long *)merged = *(long *)next;
        else
            memcpy(merged, next, size);
        merged += size;
    }
    /* What remains of the right half is in its place already. */
    memcpy(merged, left, middle - left);
    memcpy(elements, spare, right - elements);
}

void qsort(void *elements, size_t count, size_t size, comparison compare) {
    char *spare = malloc(count * size);
    if (!spare)
        abort();
    merge_sort(elements, count, size, compare, spare);
    free(spare);
}
