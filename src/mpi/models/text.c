/* The start of the models that read a program's real input: files, and numbers in text.
 *
 * A call of F becomes one of `ccopt_known_F`, whose first argument numbers the input that stands for whatever it cannot
 * know. A form of input that the models do not follow is lost, and never guessed.
 */

/* As `FileAccess` in ccopt-mpi. */
int64_t ccopt_file_name(int64_t name, int64_t byte);
int64_t ccopt_file_size(int64_t name);
int64_t ccopt_file_byte(int64_t name, int64_t at);
void ccopt_file_put(int64_t name, int64_t byte);
enum { MISSING = -1, UNKNOWN = -2, EMPTY = -1, NO_NAME = -1, END = -1 };
/* Writes unknown bytes through a pointer, and those that it leads to. */
void ccopt_input_all(int input, const void *start);

/* A position in a string or in a file. */
struct text {
    const char *string;
    int64_t name, at, end;
    int is_lost;
};

static int64_t name_of(const char *start, int64_t length) {
    int64_t name = 0;
    for (int64_t at = 0; at < length; at++) name = ccopt_file_name(name, start[at] & 255);
    return length > 0 ? name : NO_NAME;
}

static void measure(struct text *text) {
    text->end = ccopt_file_size(text->name);
    if (text->end < 0) text->is_lost = 1;
}

static int peek(const struct text *text) {
    if (text->at >= text->end) return END;
    return text->string ? text->string[text->at] & 255 : ccopt_file_byte(text->name, text->at);
}

static int take(struct text *text) {
    int byte = peek(text);
    if (byte != END) text->at++;
    return byte;
}

static int lowered(int byte) { return byte >= 'A' && byte <= 'Z' ? byte + 32 : byte; }
static int is_digit(int byte) { return byte >= '0' && byte <= '9'; }
static int is_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

static void skip_spaces(struct text *text) {
    while (is_space(peek(text))) text->at++;
}

struct number {
    int64_t integer;
    double real;
    /* A real is exact if one rounding gives it. An integer that is too long may have wrapped. */
    int has_point, is_exact, is_too_long;
};

static int take_sign(struct text *text) {
    int byte = peek(text);
    if (byte == '-' || byte == '+') text->at++;
    return byte == '-' ? -1 : 1;
}

/* Returns whether there was one. `letters` are those that may start an exponent: none, C's, or Fortran's too. */
static int take_number(struct text *text, struct number *number, int letters) {
    int64_t sign = take_sign(text), value = 0, exponent = 0, digits = 0, significant = 0;
    number->has_point = 0;
    for (int byte; is_digit(byte = peek(text)) || (byte == '.' && letters && !number->has_point); text->at++) {
        if (byte == '.') number->has_point = 1;
        else value = (uint64_t)value * 10 + byte - '0', exponent -= number->has_point, digits++, significant += significant || byte != '0';
    }
    if (letters && digits && (lowered(peek(text)) == 'e' || (letters > 1 && lowered(peek(text)) == 'd'))) {
        text->at++;
        int64_t way = take_sign(text), power = 0;
        while (is_digit(peek(text))) power = (power * 10 + take(text) - '0') % 100000;
        exponent += way * power;
    }
    number->integer = sign * value;
    number->is_too_long = significant > 18;
    number->is_exact = significant <= 15 && exponent >= -22 && exponent <= 22;
    double scale = 1;
    for (int64_t at = 0; number->is_exact && at < (exponent < 0 ? -exponent : exponent); at++) scale *= 10;
    number->real = exponent < 0 ? number->integer / scale : number->integer * scale;
    return digits > 0;
}

MODEL static int64_t integer_of(int input, struct number number) { return number.is_too_long ? ccopt_input_integer(input) : number.integer; }
MODEL static double real_of(int input, const struct number *number) { return number->is_exact ? number->real : ccopt_input_double(input); }
