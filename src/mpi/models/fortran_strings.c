/* Fortran's character intrinsics and its command line, on real input. */

/* Most of a line is blanks, so they go eight at a time. */
static int64_t trimmed(const char *string, int64_t length) {
    typedef int64_t __attribute__((aligned(1), may_alias)) eight;
    while (length >= 8 && *(const eight *)(string + length - 8) == 0x2020202020202020) length -= 8;
    while (length > 0 && string[length - 1] == ' ') length--;
    return length;
}

MODEL static char *new_string(struct box *result, int64_t length) {
    result->bytes = length;
    return result->base = __builtin_malloc(length);
}

MODEL size_t ccopt_known__FortranALenTrim1(int input, const char *string, size_t length) { return trimmed(string, length); }

MODEL void ccopt_known__FortranATrim(int input, struct box *result, const struct box *string) {
    int64_t length = trimmed(string->base, string->bytes);
    __builtin_memcpy(new_string(result, length), string->base, length);
}

MODEL void ccopt_known__FortranAAdjustl(int input, struct box *result, const struct box *string) {
    if (string->rank > 0) return ccopt_compute(result);
    int64_t first = 0, length = trimmed(string->base, string->bytes);
    while (first < length && string->base[first] == ' ') first++;
    pad(new_string(result, string->bytes), string->bytes, string->base + first, length - first);
}

static int order(const char *a, const char *b, int64_t first, int64_t second) {
    for (int64_t at = 0; at < first || at < second; at++) {
        if (at == 16) first = trimmed(a, first), second = trimmed(b, second);
        int gap = (at < first ? a[at] & 255 : ' ') - (at < second ? b[at] & 255 : ' ');
        if (gap) return gap < 0 ? -1 : 1;
    }
    return 0;
}

MODEL int ccopt_known__FortranACharacterCompareScalar1(int input, const char *a, const char *b, size_t first, size_t second) {
    return order(a, b, first, second);
}

/* The position of the first or the last character that is in a set, or that is not. */
static int64_t search(const char *string, int64_t length, const char *set, int64_t size, int is_back, int is_member) {
    for (int64_t step = 0; step < length; step++) {
        int64_t at = is_back ? length - 1 - step : step, other = 0;
        while (other < size && set[other] != string[at]) other++;
        if ((other < size) == is_member) return at + 1;
    }
    return 0;
}

MODEL size_t ccopt_known__FortranAScan1(int input, const char *string, size_t length, const char *set, size_t size, _Bool is_back) {
    return search(string, length, set, size, is_back, 1);
}

MODEL size_t ccopt_known__FortranAVerify1(int input, const char *string, size_t length, const char *set, size_t size, _Bool is_back) {
    return search(string, length, set, size, is_back, 0);
}

MODEL size_t ccopt_known__FortranAIndex1(int input, const char *string, int64_t length, const char *part, int64_t size, _Bool is_back) {
    for (int64_t step = 0; step + size <= length; step++) {
        int64_t at = is_back ? length - size - step : step;
        if (!order(string + at, part, size, size)) return at + 1;
    }
    return 0;
}

#ifdef HAS_ARGUMENTS
MODEL int ccopt_known__FortranAArgumentCount(int input) { return ccopt_argc - 1; }

MODEL int ccopt_known__FortranAGetCommandArgument(int input, int number, struct box *text, struct box *length) {
    if (number == 0) return words(input, text, length, 0);
    const char *word = number > 0 && number < ccopt_argc ? ccopt_argv[number] : "";
    int64_t bytes = length_of(word);
    if (text) pad(text->base, text->bytes, word, bytes);
    if (length) store_integer(length->base, length->bytes, bytes);
    return number < 0 || number >= ccopt_argc ? 1 : text && text->bytes < bytes ? -1 : 0;
}
#endif
