void scale(float *values, int count, float factor) {
    if (factor == 1)
        return;
    for (int i = 0; i < count; i++)
        values[i] *= factor;
}
