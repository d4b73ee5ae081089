// Gives a virtual rank its own cin, cout, cerr and clog, which read and write its standard streams of C.
//
// These definitions hide the shared ones of C++'s library from the rank's code.
#include <cstdio>
#include <istream>
#include <ostream>

namespace {

class Through : public std::streambuf {
  public:
    explicit Through(FILE *&file) : file(file) {}

  private:
    FILE *&file;
    int last = EOF;

    int overflow(int byte) override { return byte == EOF ? 0 : putc(byte, file); }
    std::streamsize xsputn(const char *text, std::streamsize length) override { return fwrite(text, 1, length, file); }
    int sync() override { return fflush(file); }
    int underflow() override { return ungetc(getc(file), file); }
    int uflow() override { return last = getc(file); }
    int pbackfail(int byte) override { return ungetc(byte == EOF ? last : byte, file); }
};

#define FIRST [[clang::no_destroy, gnu::init_priority(102)]]
FIRST Through input(stdin), output(stdout), errors(stderr);

} // namespace

namespace std {
FIRST istream cin(&input);
FIRST ostream cout(&output), cerr(&errors), clog(&errors);
} // namespace std

FIRST static struct Ties {
    Ties() { std::cin.tie(&std::cout), std::cerr.tie(&std::cout), std::cerr.setf(std::ios::unitbuf); }
} ties;
