int has_room(int x) { return x + 1 > x; }
