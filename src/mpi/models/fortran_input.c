/* Fortran's units and input statements, on real input: list-directed, NAMELIST, and flat formats. */

enum { UNITS = 1021, STANDARD_UNIT = 5, FAILED = 1 };
/* The codes of a descriptor's type. */
#define IS_LOGICAL(type) ((type) == 39 || ((type) >= 12 && (type) <= 15))

/* Each unit has a place of its own, so that doubt about one leaves the others known. */
static struct unit {
    int number, is_open;
    struct text text;
} units[UNITS] = {[0] = {0, 1, {0, NO_NAME}}, [STANDARD_UNIT] = {STANDARD_UNIT, 1}, [6] = {6, 1, {0, NO_NAME}}};

static struct unit *unit_of(int number) {
    struct unit *unit = &units[(unsigned)number % UNITS];
    if (!unit->is_open) *unit = (struct unit){number, 0, {0, NO_NAME}};
    else if (unit->number != number) unit->text.is_lost = 1;
    return unit;
}

struct statement {
    enum { OPENS, CLOSES, READS, WRITES, OTHER } kind;
    struct unit *unit;
    /* That of the unit, or `internal`. */
    struct text *text, internal;
    /* With no string, the input is list-directed. */
    struct text format;
    int status, is_handled, is_unsure, is_ended, items;
    /* OPEN's status, as its first letter. */
    int wanted;
    /* The edit descriptor, or the value of a list, and how often it is yet to be used. */
    int letter, width, decimals, repeats, is_null;
    struct text value;
    struct number number;
};

static struct statement *begin(int kind, struct unit *unit) {
    struct statement *statement = __builtin_malloc(sizeof *statement);
    *statement = (struct statement){kind, unit};
    statement->text = unit ? &unit->text : &statement->internal;
    return statement;
}

static struct statement *begin_reading(struct unit *unit, const char *string, int64_t length, const char *format, int64_t size) {
    struct statement *statement = begin(READS, unit);
    statement->internal = (struct text){string, 0, 0, length};
    statement->format = (struct text){format, 0, 0, size};
    if (unit && !unit->text.is_lost) measure(&unit->text);
    if (unit && !unit->text.is_lost && peek(&unit->text) == END) statement->status = END;
    return statement;
}

#define IO(name) ccopt_known__FortranAio##name
#define BEGIN(name, ...) MODEL struct statement *IO(Begin##name)(int input, ##__VA_ARGS__)
#define CLAUSE(name, ...) MODEL _Bool IO(name)(int input, struct statement *statement, ##__VA_ARGS__)

BEGIN(OpenUnit, int number) { return begin(OPENS, unit_of(number)); }
BEGIN(OpenNewUnit, const char *file, int line) {
    int number = -10 - line;
    while (units[(unsigned)number % UNITS].is_open) number--;
    return begin(OPENS, unit_of(number));
}

BEGIN(Close, int number) { return begin(CLOSES, unit_of(number)); }
BEGIN(InquireUnit, int number) { return begin(OTHER, unit_of(number)); }
BEGIN(ExternalListInput, int number) { return begin_reading(unit_of(number), 0, 0, 0, 0); }
BEGIN(InternalListInput, const char *string, size_t length) { return begin_reading(0, string, length, 0, 0); }

/* A format in an array has a descriptor in place of a string. */
BEGIN(ExternalFormattedInput, const char *format, size_t size, void *descriptor, int number) {
    return begin_reading(unit_of(number), 0, 0, descriptor ? "?" : format, descriptor ? 1 : size);
}

BEGIN(InternalFormattedInput, const char *string, size_t length, const char *format, size_t size, void *descriptor) {
    return begin_reading(0, string, length, descriptor ? "?" : format, descriptor ? 1 : size);
}

BEGIN(InquireFile, const char *path, size_t length) {
    struct statement *statement = begin(OTHER, 0);
    statement->internal.name = name_of(path, trimmed(path, length));
    return statement;
}

BEGIN(Rewind, int number) {
    struct statement *statement = begin(OTHER, unit_of(number));
    statement->text->at = 0;
    return statement;
}

BEGIN(Backspace, int number) { return unit_of(number)->text.is_lost = 1, (void *)0; }

/* Only a statement whose format is (A) comes here. */
BEGIN(ExternalFormattedOutput, const char *format, size_t size, void *descriptor, int number) {
    struct statement *statement = begin(WRITES, unit_of(number));
    struct text *text = statement->text;
    if (text->at == 0 || text->at != text->end || text->is_lost) ccopt_file_put(text->name, text->at == 0 && !text->is_lost ? EMPTY : UNKNOWN);
    return statement;
}

/* Any other statement that writes to a unit. */
MODEL void ccopt_writes_unit(int number) {
    struct text *text = &unit_of(number)->text;
    text->is_lost = 1;
    ccopt_file_put(text->name, UNKNOWN);
}

MODEL static void lose(struct statement *statement) {
    statement->text->is_lost = 1;
    if (statement->kind == WRITES) ccopt_file_put(statement->text->name, UNKNOWN);
}

static void put(struct text *text, const char *string, int64_t length) {
    for (int64_t at = 0; at < length; at++) ccopt_file_put(text->name, string[at] & 255);
    text->end = text->at += length;
}

CLAUSE(OutputAscii, const char *string, size_t length) {
    if (statement->items++) put(statement->text, "\n", 1);
    return put(statement->text, string, length), 1;
}

CLAUSE(OutputDescriptor, const struct box *box) {
    return box->rank == 0 && box->type == CHARACTER ? IO(OutputAscii)(input, statement, box->base, box->bytes) : (lose(statement), 1);
}

MODEL void IO(EnableHandlers)(int input, struct statement *statement, _Bool has_status, _Bool has_error, _Bool has_end) {
    statement->is_handled = has_status || has_error || has_end;
}

CLAUSE(SetFile, const char *path, size_t length) { return *statement->text = (struct text){0, name_of(path, trimmed(path, length))}, 1; }
CLAUSE(SetStatus, const char *word) { return statement->wanted = lowered(*word), 1; }
CLAUSE(SetPosition, const char *word) { return statement->is_ended = lowered(*word) == 'a', 1; }
CLAUSE(GetNewUnit, void *to, int kind) { return store_integer(to, kind, statement->unit->number), 1; }
#define LOSES(name) CLAUSE(name) { return statement->is_ended = 1, lose(statement), 1; }
LOSES(SetAdvance) LOSES(SetBlank) LOSES(SetDecimal) LOSES(SetPad) LOSES(SetPos) LOSES(SetRec)

/* As HashInquiryKeyword in flang's io-api.h. */
MODEL static uint64_t keyword(const char *word) {
    uint64_t hash = 1;
    while (*word) hash = 26 * hash + (*word++ - 'a');
    return hash;
}

CLAUSE(InquireLogical, uint64_t asked, _Bool *answer) {
    int64_t size = asked == keyword("exist") && !statement->unit ? ccopt_file_size(statement->internal.name) : UNKNOWN;
    if (asked == keyword("opened") && statement->unit) *answer = statement->unit->is_open;
    else if (size != UNKNOWN) *answer = size != MISSING;
    else integer(input, answer, 1);
    return 1;
}

static int is_record_end(int byte) { return byte == END || byte == '\n' || byte == '\r'; }
static int is_separator(int byte) { return byte == END || is_space(byte) || byte == ',' || byte == '/'; }

static void next_record(struct text *text) {
    for (int byte = 0; byte != END && byte != '\n';) byte = take(text);
}

MODEL int IO(EndIoStatement)(int input, struct statement *statement) {
    struct text *text = statement->text;
    if (statement->kind == OPENS) {
        int64_t size = statement->wanted == 'o' ? ccopt_file_size(text->name) : 0;
        if (statement->wanted == 'r' || statement->wanted == 'n') ccopt_file_put(text->name, EMPTY);
        statement->status = size == MISSING && statement->is_handled;
        statement->is_unsure = size == UNKNOWN || statement->wanted == 'n';
        statement->unit->is_open = !statement->status;
        text->is_lost |= statement->is_ended;
    } else if (statement->kind == CLOSES) {
        if (statement->wanted == 'd') ccopt_file_put(text->name, UNKNOWN);
        statement->unit->is_open = 0;
    } else if (statement->kind == WRITES) put(text, "\n", 1);
    else if (statement->kind == READS) {
        /* What is left of a format may skip records. */
        while (statement->format.string && peek(&statement->format) != END) text->is_lost |= take(&statement->format) == '/';
        if (!text->is_lost && statement->unit) next_record(text);
        statement->is_unsure = text->is_lost;
    }
    return statement->is_unsure ? ccopt_input_integer(input) : statement->status;
}

static int take_count(struct text *text) {
    int count = 0;
    while (is_digit(peek(text))) count = 10 * count + take(text) - '0';
    return count;
}

/* Finds the next edit descriptor for an item. Returns whether it is one that is followed. */
static int next_descriptor(struct statement *statement) {
    struct text *format = &statement->format;
    if (statement->repeats > 0) return statement->repeats--, 1;
    if (format->at == 0 && (skip_spaces(format), take(format) != '(')) return 0;
    for (;;) {
        while (peek(format) == ',' || peek(format) == ' ') format->at++;
        int count = take_count(format);
        statement->letter = lowered(take(format));
        if (statement->letter != 'x') {
            statement->repeats = count > 1 ? count - 1 : 0;
            statement->width = take_count(format);
            statement->decimals = peek(format) == '.' ? (format->at++, take_count(format)) : 0;
            return statement->letter == 'a' || (statement->width > 0 && find("ifedgl", statement->letter));
        }
        while (count-- > 0 && !is_record_end(peek(statement->text))) statement->text->at++;
    }
}

/* An INEXACT item is a real whose value is not known. Unlike a LOST one, it leaves the position known. */
enum outcome { LOST, UNCHANGED, READ, INEXACT };

/* Finds the characters of the next item. `length` is that of a string, and else 0. */
static enum outcome next_field(struct statement *statement, struct text *field, int64_t length) {
    struct text *text = statement->text;
    if (text->is_lost) return LOST;
    if (statement->status || statement->is_ended) return statement->is_handled || !statement->status ? UNCHANGED : LOST;
    if (statement->format.string) {
        if (!next_descriptor(statement) || (statement->letter == 'a') != (length > 0)) return LOST;
        int64_t width = statement->width ? statement->width : length;
        for (*field = *text; text->at < field->at + width && !is_record_end(peek(text)) && (length || peek(text) != ',');) text->at++;
        field->end = text->at;
        if (text->at < field->at + width && peek(text) == ',') text->at++;
        if (length && width > length) field->at += width - length;
        return READ;
    }
    if (statement->repeats > 0) return statement->repeats--, *field = statement->value, statement->is_null ? UNCHANGED : READ;
    skip_spaces(text);
    if (statement->items++ && peek(text) == ',') text->at++, skip_spaces(text);
    struct text ahead = *text;
    int count = take_count(&ahead);
    if (count > 0 && take(&ahead) == '*') {
        *text = ahead, statement->repeats = count - 1;
        if ((statement->is_null = is_separator(peek(text)))) return UNCHANGED;
    }
    int first = peek(text), is_quoted = first == '\'' || first == '"';
    if (first == END) return statement->status = END, statement->is_handled ? UNCHANGED : LOST;
    if (first == ',' || first == '/') return statement->is_ended = first == '/', UNCHANGED;
    text->at += is_quoted;
    for (*field = *text; is_quoted ? peek(text) != first && !is_record_end(peek(text)) : !is_separator(peek(text)); text->at++)
        if (!is_quoted && (peek(text) == '*' || peek(text) == ';')) return LOST;
    field->end = text->at;
    statement->value = *field;
    return !is_quoted || (take(text) == first && peek(text) != first) ? READ : LOST;
}

/* Reads one element. */
static enum outcome item(struct statement *statement, char *to, int type, int64_t bytes) {
    struct text field;
    struct number *number = &statement->number;
    enum outcome outcome = next_field(statement, &field, type == CHARACTER ? bytes : 0);
    int is_real = type == FLOAT || type == DOUBLE;
    if (outcome != READ) return outcome;
    if (type == CHARACTER) {
        __builtin_memset(to, ' ', bytes);
        for (int64_t at = 0; at < bytes && peek(&field) != END; at++) to[at] = take(&field);
        return READ;
    }
    skip_spaces(&field);
    if (IS_LOGICAL(type)) {
        if (peek(&field) == '.') field.at++;
        int letter = lowered(peek(&field));
        return letter == 't' || letter == 'f' ? (store_integer(to, bytes, letter == 't'), READ) : LOST;
    }
    if (type > 24 && !is_real) return LOST;
    int is_blank = peek(&field) == END, is_one = take_number(&field, number, 2 * is_real);
    skip_spaces(&field);
    if (!is_one && !is_blank && !is_real && statement->is_handled) return statement->status = FAILED, UNCHANGED;
    int64_t beyond = bytes < 8 ? number->integer >> (8 * bytes - 1) : 0;
    if (!is_real && (number->is_too_long || (beyond != 0 && beyond != -1))) return LOST;
    if (!(is_one || is_blank) || peek(&field) != END || (is_real && !number->has_point && statement->decimals)) return LOST;
    if (is_real && !number->is_exact) return INEXACT;
    if (type == FLOAT) *(float *)to = number->real;
    else if (type == DOUBLE) *(double *)to = number->real;
    else store_integer(to, bytes, number->integer);
    return READ;
}

MODEL static _Bool read_into(int input, struct statement *statement, void *to, int type, int64_t bytes) {
    int outcome = item(statement, to, type, bytes);
    if (outcome == LOST) statement->text->is_lost = 1;
    if (outcome == UNCHANGED || outcome == READ) return !statement->status;
    if (type == FLOAT) *(float *)to = ccopt_input_single(input);
    else if (type == DOUBLE) *(double *)to = ccopt_input_double(input);
    else if (type <= 24 || IS_LOGICAL(type)) integer(input, to, bytes);
    else ccopt_input_bytes(input, to);
    return 1;
}

CLAUSE(InputInteger, void *to, int kind) { return read_into(input, statement, to, 9, kind); }
CLAUSE(InputLogical, void *to) { return read_into(input, statement, to, 39, 1); }
CLAUSE(InputReal32, void *to) { return read_into(input, statement, to, FLOAT, 4); }
CLAUSE(InputReal64, void *to) { return read_into(input, statement, to, DOUBLE, 8); }
CLAUSE(InputAscii, char *to, size_t length) { return read_into(input, statement, to, CHARACTER, length); }
#define UNFOLLOWED(name) CLAUSE(name, void *to) { return lose(statement), ccopt_input_all(input, to), 1; }
UNFOLLOWED(InputComplex32) UNFOLLOWED(InputComplex64) UNFOLLOWED(InputCharacter) UNFOLLOWED(InputDerivedType)

CLAUSE(InputDescriptor, const struct box *to) {
    if (elements(to) > 1024 || statement->text->is_lost) return lose(statement), ccopt_reads__FortranAioInputDescriptor(input, 0, to);
    for (int64_t at = 0; at < elements(to); at++) read_into(input, statement, element(to, at), to->type, to->bytes);
    return !statement->status;
}

/* As NamelistGroup in flang's namelist.h. */
struct group {
    const char *name;
    size_t count;
    const struct member {
        const char *name;
        const struct box *box;
    } *members;
};

static int is_in_name(int byte) { return is_digit(byte) || byte == '_' || (lowered(byte) >= 'a' && lowered(byte) <= 'z'); }

/* Takes a name, if it is next. */
static int take_name(struct text *text, const char *name) {
    struct text ahead = *text;
    while (*name && lowered(peek(&ahead)) == lowered(*name)) name++, ahead.at++;
    if (*name || is_in_name(peek(&ahead))) return 0;
    return text->at = ahead.at, 1;
}

static void skip_comments(struct text *text) {
    while (skip_spaces(text), peek(text) == '!') next_record(text);
}

/* Whether the next thing in a group is no value. */
static int ends_values(struct text text) {
    if (peek(&text) == '/' || peek(&text) == '&' || peek(&text) == END) return 1;
    while (is_in_name(peek(&text))) text.at++;
    skip_spaces(&text);
    return peek(&text) == '=' || peek(&text) == '(' || peek(&text) == '%';
}

/* Returns whether all of the group was followed. */
MODEL static int read_group(int input, struct statement *statement, const struct group *group) {
    struct text *text = statement->text;
    while (skip_spaces(text), !(peek(text) == '&' && (text->at++, take_name(text, group->name)))) {
        if (peek(text) == END) return statement->status = END, statement->is_handled;
        next_record(text);
    }
    while (skip_comments(text), peek(text) != '/') {
        if (peek(text) == '&') return text->at++, take_name(text, "end");
        size_t which = 0;
        while (which < group->count && !take_name(text, group->members[which].name)) which++;
        if (which == group->count) return 0;
        const struct box *box = group->members[which].box;
        int64_t at = 0, end = elements(box);
        if (peek(text) == '(' && box->rank == 1) {
            struct number bound;
            text->at++;
            if (take_number(text, &bound, 0)) at = bound.integer - box->dimensions[0].lower;
            if (peek(text) == ':' && (text->at++, take_number(text, &bound, 0))) end = bound.integer - box->dimensions[0].lower + 1;
            if (take(text) != ')' || end > elements(box)) return 0;
        }
        if (skip_spaces(text), take(text) != '=') return 0;
        for (; statement->repeats > 0 || (skip_comments(text), !ends_values(*text)); at++) {
            if (at < 0 || at >= end) return 0;
            statement->items = 0;
            read_into(input, statement, element(box, at), box->type, box->bytes);
            if (text->is_lost || statement->status) return 0;
            if (statement->repeats == 0 && (skip_comments(text), peek(text) == ',')) text->at++;
        }
    }
    return 1;
}

CLAUSE(InputNamelist, const struct group *group) {
    if (statement->text->is_lost || !read_group(input, statement, group)) return lose(statement), ccopt_input_all(input, group), 1;
    return !statement->status;
}
