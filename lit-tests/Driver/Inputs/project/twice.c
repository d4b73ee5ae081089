int twice_(const int *n) { return 2 * *n; }
