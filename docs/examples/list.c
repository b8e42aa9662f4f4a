struct node {
    int value;
    struct node *next;
};

int main(void) {
    struct node *list = 0;
    // The list is empty.
    while (list->next)
        list = list->next;
}
