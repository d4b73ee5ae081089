/* Stands in for the functions of the C library that have a state, or that would stop the other ranks. It follows rank.c. */

/* The descriptor that a rank has in the place of a standard one. */
static int own_file(int file) { return file >= 0 && file < 3 ? me.files[file] : file; }

ssize_t read(int file, void *into, size_t bytes) { return syscall(SYS_read, own_file(file), into, bytes); }
ssize_t write(int file, const void *from, size_t bytes) { return syscall(SYS_write, own_file(file), from, bytes); }
int dup(int file) { return syscall(SYS_dup, own_file(file)); }

/* Which standard stream this is, if it is still the one that all ranks share. */
static int standard(FILE *stream) {
    for (int at = 0; at < 3; at++)
        if (stream == all->streams[at] || (at == 0 && stream == all->no_input)) return at;
    return -1;
}

static FILE *replace(int at, FILE *stream) {
    if (stream && at > 0) fflush(*STREAMS[at]), setvbuf(stream, NULL, at == 1 ? _IOLBF : _IONBF, 0);
    if (stream) *STREAMS[at] = stream, me.files[at] = fileno(stream);
    return stream;
}

FILE *freopen(const char *path, const char *mode, FILE *stream) {
    if (standard(stream) < 0) return SHARED(freopen)(path, mode, stream);
    return path ? replace(standard(stream), fopen(path, mode)) : stream;
}
FILE *large_freopen(const char *, const char *, FILE *) __asm__("freopen64") __attribute__((alias("freopen")));

int fclose(FILE *stream) {
    int at = standard(stream);
    return at < 0 ? SHARED(fclose)(stream) : replace(at, fopen("/dev/null", "r+")) ? 0 : EOF;
}

int dup2(int from, int to) {
    if (to < 0 || to > 2 || standard(*STREAMS[to]) < 0) return syscall(SYS_dup3, own_file(from), own_file(to), 0) < 0 ? -1 : to;
    return replace(to, fdopen(dup(from), to ? "w" : "r")) ? to : -1;
}

int close(int file) {
    if (file < 0 || file > 2) return syscall(SYS_close, file);
    int nothing = open("/dev/null", O_RDWR);
    return dup2(nothing, file), close(nothing);
}

int chdir(const char *path) {
    int directory = open(path, O_PATH | O_DIRECTORY);
    if (directory < 0 || fchdir(directory)) return -1;
    if (me.directory != all->first_directory) close(me.directory);
    all->directory = me.directory = directory;
    return 0;
}

static struct tm calendar;
struct tm *gmtime(const time_t *time) { return gmtime_r(time, &calendar); }
struct tm *localtime(const time_t *time) { return tzset(), localtime_r(time, &calendar); }
static char date[32];
char *asctime(const struct tm *time) { return asctime_r(time, date); }
char *ctime(const time_t *time) { return asctime(localtime(time)); }

unsigned sleep(unsigned seconds) { return 0; }
int usleep(useconds_t microseconds) { return 0; }

static struct random_data *generator(void) {
    static struct random_data data;
    static int32_t state[32];
    if (!data.state) initstate_r(1, (char *)state, sizeof state, &data);
    return &data;
}

long random(void) {
    int32_t value;
    return random_r(generator(), &value), value;
}

int rand(void) { return random(); }
void srandom(unsigned seed) { srandom_r(seed, generator()); }
void srand(unsigned seed) { srandom(seed); }

static struct drand48_data congruence;
void srand48(long seed) { srand48_r(seed, &congruence); }
#define DRAW(Type, name) \
    Type name(void) { \
        Type value; \
        return name##_r(&congruence, &value), value; \
    }
DRAW(double, drand48)
DRAW(long, lrand48)
DRAW(long, mrand48)

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

char *optarg;
int optind = 1, opterr = 1, optopt;

/* An `optind` of 0 has the library forget the rank before. */
#define PARSE(name, ...) \
    static int is_started; \
    *SHARED(optind) = !is_started++ && optind == 1 ? 0 : optind, *SHARED(opterr) = opterr; \
    int option = SHARED(name)(count, words, letters, ##__VA_ARGS__); \
    optind = *SHARED(optind), optarg = *SHARED(optarg), optopt = *SHARED(optopt); \
    return option;
int getopt(int count, char *const *words, const char *letters) { PARSE(getopt) }
int posix_getopt(int count, char *const *words, const char *letters) __asm__("__posix_getopt") __attribute__((alias("getopt")));
int getopt_long(int count, char *const *words, const char *letters, const struct option *all, int *index) { PARSE(getopt_long, all, index) }
int getopt_long_only(int count, char *const *words, const char *letters, const struct option *all, int *index) { PARSE(getopt_long_only, all, index) }
