/* C's strings, options and streams, on real input. */

static size_t length_of(const char *string) {
    size_t length = 0;
    while (string[length]) length++;
    return length;
}

static int difference(const char *a, const char *b, size_t most, int ignores_case) {
    for (size_t at = 0; at < most; at++) {
        int first = a[at] & 255, second = b[at] & 255;
        if (ignores_case) first = lowered(first), second = lowered(second);
        if (first != second || !first) return first - second;
    }
    return 0;
}

static char *find(const char *string, int byte) {
    while (*string && *string != (char)byte) string++;
    return *string == (char)byte ? (char *)string : 0;
}

MODEL size_t ccopt_known_strlen(int input, const char *string) { return length_of(string); }
MODEL int ccopt_known_strcmp(int input, const char *a, const char *b) { return difference(a, b, -1, 0); }
MODEL int ccopt_known_strncmp(int input, const char *a, const char *b, size_t most) { return difference(a, b, most, 0); }
MODEL int ccopt_known_strcasecmp(int input, const char *a, const char *b) { return difference(a, b, -1, 1); }
MODEL char *ccopt_known_strchr(int input, const char *string, int byte) { return find(string, byte); }
MODEL char *ccopt_known_strcpy(int input, char *to, const char *from) { return __builtin_memcpy(to, from, length_of(from) + 1); }
MODEL char *ccopt_known_strdup(int input, const char *from) { return ccopt_known_strcpy(input, __builtin_malloc(length_of(from) + 1), from); }

MODEL char *ccopt_known_strncpy(int input, char *to, const char *from, size_t room) {
    size_t length = length_of(from);
    return __builtin_memcpy(__builtin_memset(to, 0, room), from, length < room ? length : room);
}

MODEL int ccopt_known_memcmp(int input, const unsigned char *a, const unsigned char *b, size_t length) {
    size_t at = 0;
    while (at < length && a[at] == b[at]) at++;
    return at < length ? a[at] - b[at] : 0;
}

MODEL char *ccopt_known_strtok(int input, char *start, const char *separators) {
    static char *rest;
    if (!start) start = rest;
    while (*start && find(separators, *start)) start++;
    for (rest = start; !find(separators, *rest);) rest++;
    if (rest == start) return 0;
    if (*rest) *rest++ = 0;
    return start;
}

static struct number leading(const char *string, char **rest, int letters) {
    struct text text = {string, 0, 0, length_of(string)};
    struct number number;
    skip_spaces(&text);
    int is_one = take_number(&text, &number, letters);
    /* Hexadecimal, infinity and not-a-number. */
    if (letters && lowered(peek(&text)) > 'e' && lowered(peek(&text)) <= 'z') number.is_exact = 0;
    if (rest) *rest = (char *)string + (is_one ? text.at : 0);
    return number;
}

MODEL long ccopt_known_atol(int input, const char *string) { return integer_of(input, leading(string, 0, 0)); }
MODEL long ccopt_known_atoll(int input, const char *string) { return ccopt_known_atol(input, string); }
MODEL int ccopt_known_atoi(int input, const char *string) { return ccopt_known_atol(input, string); }

MODEL long ccopt_known_strtol(int input, const char *string, char **rest, int base) {
    long value = integer_of(input, leading(string, rest, 0));
    if (base == 10 || (base == 0 && (string[0] > '0' || (string[0] == '0' && !string[1])))) return value;
    if (rest) ccopt_input_bytes(input, rest);
    return ccopt_input_integer(input);
}

MODEL double ccopt_known_strtod(int input, const char *string, char **rest) {
    struct number number = leading(string, rest, 1);
    return real_of(input, &number);
}

MODEL long ccopt_known_strtoll(int input, const char *string, char **rest, int base) { return ccopt_known_strtol(input, string, rest, base); }
MODEL long ccopt_known_strtoul(int input, const char *string, char **rest, int base) { return ccopt_known_strtol(input, string, rest, base); }
MODEL double ccopt_known_atof(int input, const char *string) { return ccopt_known_strtod(input, string, 0); }

#ifdef HAS_ARGUMENTS
char *optarg;
int optind = 1;

struct option {
    const char *name;
    int has_argument, *flag, value;
};

/* Gives UNKNOWN where the library would reorder the arguments, complain, or complete a name. */
static int next_option(int count, char **words, const char *letters, const struct option *all, int *index) {
    static int within;
    if (optind >= count) return END;
    char *word = words[optind];
    if (word[0] != '-' || !word[1]) {
        for (int at = optind; at < count; at++)
            if (words[at][0] == '-') return UNKNOWN;
        return END;
    }
    if (word[1] == '-') {
        char *equals = find(word, '=');
        size_t length = (equals ? (size_t)(equals - word) : length_of(word)) - 2;
        for (int at = 0; all && all[at].name; at++) {
            if (length_of(all[at].name) != length || difference(all[at].name, word + 2, length, 0)) continue;
            optind++;
            optarg = equals ? equals + 1 : all[at].has_argument == 1 ? words[optind++] : 0;
            if (optind > count) break;
            if (index) *index = at;
            return all[at].flag ? (*all[at].flag = all[at].value, 0) : all[at].value;
        }
        return UNKNOWN;
    }
    const char *letter = find(letters, word[++within]), *rest = word + within + 1;
    if (!letter) return UNKNOWN;
    if (!*rest || letter[1] == ':') within = 0, optind++;
    optarg = letter[1] != ':' ? 0 : *rest ? (char *)rest : letter[2] == ':' ? 0 : words[optind++];
    return optind > count ? UNKNOWN : *letter;
}

MODEL int ccopt_known_getopt_long(int input, int count, char **words, const char *letters, const struct option *all, int *index) {
    static int is_lost;
    int option = is_lost ? UNKNOWN : next_option(count, words, letters, all, index);
    if (option != UNKNOWN) return option;
    is_lost = 1;
    const void *written[] = {&optarg, &optind, words, all, index};
    ccopt_input_all(input, written);
    return ccopt_input_integer(input);
}

MODEL int ccopt_known_getopt(int input, int count, char **words, const char *letters) { return ccopt_known_getopt_long(input, count, words, letters, 0, 0); }
#endif

/* A FILE. */
struct stream {
    struct text text;
    int is_at_end;
};

static struct stream standard_input;
struct stream *stdin = &standard_input;

static struct text *readable(struct stream *stream) {
    if (!stream->text.is_lost) measure(&stream->text);
    return stream->text.is_lost ? 0 : &stream->text;
}

MODEL struct stream *ccopt_known_fopen(int input, const char *path, const char *mode) {
    struct stream *stream = __builtin_malloc(sizeof *stream);
    *stream = (struct stream){{0, name_of(path, length_of(path))}};
    if (mode[0] != 'r' || find(mode, '+')) ccopt_file_put(stream->text.name, UNKNOWN);
    int64_t size = ccopt_file_size(stream->text.name);
    return size == MISSING || (size == UNKNOWN && ccopt_input_integer(input)) ? 0 : stream;
}

MODEL void ccopt_known_rewind(int input, struct stream *stream) { stream->text.at = stream->is_at_end = 0; }
MODEL int ccopt_known_fseek(int input, struct stream *stream) { return stream->text.is_lost = 1, ccopt_input_integer(input); }
MODEL int ccopt_known_feof(int input, struct stream *stream) { return readable(stream) ? stream->is_at_end : ccopt_input_integer(input); }

MODEL int ccopt_known_fgetc(int input, struct stream *stream) {
    if (!readable(stream)) return ccopt_input_integer(input);
    stream->is_at_end = peek(&stream->text) == END;
    return take(&stream->text);
}

MODEL int ccopt_known_getc(int input, struct stream *stream) { return ccopt_known_fgetc(input, stream); }
MODEL int ccopt_known_getchar(int input) { return ccopt_known_fgetc(input, stdin); }

MODEL char *ccopt_known_fgets(int input, char *line, int room, struct stream *stream) {
    if (!readable(stream)) return ccopt_input_bytes(input, line) ? line : 0;
    int length = 0, byte = 0;
    while (length < room - 1 && byte != '\n' && (byte = take(&stream->text)) != END) line[length++] = byte;
    stream->is_at_end = byte == END;
    return length ? (line[length] = 0, line) : 0;
}

enum { MOST_CONVERSIONS = 12 };

/* Where the set of a %[ conversion ends, or the format if it does not. */
static const char *set_end(const char *format) {
    format += 1 + (format[1] == '^');
    do format++;
    while (format[-1] && *format && *format != ']');
    return format;
}

/* Whether a %s, %c or %[ conversion takes a byte. */
static int takes(const char *format, int byte) {
    if (byte == END || *format != '[') return byte != END && (*format == 'c' || !is_space(byte));
    int is_negated = format[1] == '^', is_in = 0;
    for (const char *at = format + 1 + is_negated, *end = set_end(format); at < end; at++)
        if (at + 2 < end && at[1] == '-' && at[0] <= at[2]) is_in |= byte >= (at[0] & 255) && byte <= (at[2] & 255), at += 2;
        else is_in |= byte == (*at & 255);
    return is_in != is_negated;
}

/* Gives UNKNOWN at a conversion that it does not follow. */
static int scan(struct text *text, const char *format, void **to) {
    int count = 0;
    for (; *format; format++) {
        if (is_space(*format)) skip_spaces(text);
        else if (*format != '%' && peek(text) != *format) return count || peek(text) != END ? count : END;
        else if (*format != '%') text->at++;
        else {
            int is_skipped = *++format == '*', is_long = 0;
            int64_t width = 0;
            for (format += is_skipped; is_digit(*format); format++) width = 10 * width + *format - '0';
            for (; *format == 'l' || *format == 'z'; format++) is_long = 1;
            int is_text = *format && find("sc[", *format), is_real = *format && find("feg", *format);
            if (!(is_text || is_real || *format == 'd' || *format == 'u') || count == MOST_CONVERSIONS || (is_text ? is_long : width)) return UNKNOWN;
            if (*format != 'c' && *format != '[') skip_spaces(text);
            if (peek(text) == END) return count ? count : END;
            struct number number;
            if (is_text) {
                int64_t length = 0;
                for (width += !width && *format == 'c'; takes(format, peek(text)) && (!width || length < width); length++, text->at++)
                    if (!is_skipped) ((char *)to[count])[length] = peek(text);
                if (!length) break;
                if (!is_skipped && *format != 'c') ((char *)to[count])[length] = 0;
                if (*format == '[' && !*(format = set_end(format))) return UNKNOWN;
            } else if (!take_number(text, &number, is_real)) break;
            else if (is_skipped) continue;
            else if (is_real ? !number.is_exact : number.is_too_long) return UNKNOWN;
            else if (is_real && is_long) *(double *)to[count] = number.real;
            else if (is_real) *(float *)to[count] = number.real;
            else if (is_long) *(long *)to[count] = number.integer;
            else *(int *)to[count] = number.integer;
            count += !is_skipped;
        }
    }
    return count;
}

/* A call that has fewer pointers is given null ones. */
#define POINTERS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k, void *l
#define PASSED a, b, c, d, e, f, g, h, i, j, k, l

MODEL static int scanned(int input, struct text *text, const char *format, void **to) {
    int count = text ? scan(text, format, to) : UNKNOWN;
    if (count != UNKNOWN) return count;
    if (text) text->is_lost = 1;
    ccopt_input_all(input, to);
    return ccopt_input_integer(input);
}

MODEL int ccopt_known_sscanf(int input, const char *string, const char *format, POINTERS) {
    return scanned(input, &(struct text){string, 0, 0, length_of(string)}, format, (void *[]){PASSED});
}

MODEL int ccopt_known_fscanf(int input, struct stream *stream, const char *format, POINTERS) {
    int count = scanned(input, readable(stream), format, (void *[]){PASSED});
    stream->is_at_end = stream->text.at >= stream->text.end;
    return count;
}

MODEL int ccopt_known_scanf(int input, const char *format, POINTERS) { return ccopt_known_fscanf(input, stdin, format, PASSED); }
