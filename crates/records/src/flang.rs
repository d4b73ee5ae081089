//! The entry points of flang's `Runtime/io-api.h` and `extensions.h`, and statements made of them.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;

/// A statement that has begun and not ended.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Cookie(*mut c_void);

pub type Begin = unsafe extern "C" fn(i32, *const c_char, i32) -> Cookie;
pub type Transfer = unsafe extern "C" fn(Cookie, *const c_void) -> bool;
type Set = unsafe extern "C" fn(Cookie, *const u8, usize) -> bool;

/// Declares functions of flang's runtime under shorter names.
macro_rules! entries {
    ($($symbol:literal fn $name:ident($($ty:ty),*) $(-> $result:ty)?;)*) => {
        unsafe extern "C" {
            $(#[link_name = $symbol] pub fn $name($(_: $ty),*) $(-> $result)?;)*
        }
    };
}

entries! {
    "_FortranAioBeginUnformattedInput" fn begin_input(i32, *const c_char, i32) -> Cookie;
    "_FortranAioBeginUnformattedOutput" fn begin_output(i32, *const c_char, i32) -> Cookie;
    "_FortranAioBeginBackspace" fn begin_backspace(i32, *const c_char, i32) -> Cookie;
    "_FortranAioBeginClose" fn begin_close(i32, *const c_char, i32) -> Cookie;
    "_FortranAioBeginEndfile" fn begin_endfile(i32, *const c_char, i32) -> Cookie;
    "_FortranAioBeginFlush" fn begin_flush(i32, *const c_char, i32) -> Cookie;
    "_FortranAioBeginInquireUnit" fn begin_inquire(i32, *const c_char, i32) -> Cookie;
    "_FortranAioBeginOpenNewUnit" fn begin_open(*const c_char, i32) -> Cookie;
    "_FortranAioEnableHandlers" fn enable_handlers(Cookie, bool, bool, bool, bool, bool);
    "_FortranAioSetAccess" fn set_access(Cookie, *const u8, usize) -> bool;
    "_FortranAioSetAction" fn set_action(Cookie, *const u8, usize) -> bool;
    "_FortranAioSetConvert" fn set_convert(Cookie, *const u8, usize) -> bool;
    "_FortranAioSetFile" fn set_file(Cookie, *const u8, usize) -> bool;
    "_FortranAioSetForm" fn set_form(Cookie, *const u8, usize) -> bool;
    "_FortranAioSetStatus" fn set_status(Cookie, *const u8, usize) -> bool;
    "_FortranAioSetPos" fn set_pos(Cookie, i64) -> bool;
    "_FortranAioGetNewUnit" fn get_new_unit(Cookie, &mut i32, i32) -> bool;
    "_FortranAioInquireCharacter" fn inquire_character(Cookie, u64, *mut u8, usize) -> bool;
    "_FortranAioInquireInteger64" fn inquire_integer(Cookie, u64, &mut i64, i32) -> bool;
    "_FortranAioInputDescriptor" fn input(Cookie, *const c_void) -> bool;
    "_FortranAioOutputDescriptor" fn output(Cookie, *const c_void) -> bool;
    "_FortranAioGetIoMsg" fn get_message(Cookie, *mut u8, usize);
    "_FortranAioEndIoStatement" fn end(Cookie) -> i32;
    "_FortranAFseek" fn fseek(i32, i64, i32, *const c_char, i32) -> i32;
    "_FortranAFtell" fn ftell(i32) -> i64;
    "_FortranAReportFatalUserError" fn crash(*const c_char, *const c_char, i32) -> !;
    "CFI_establish" fn establish(*mut c_void, *mut u8, u8, i8, usize, u8, *const isize) -> i32;
    "fnum_" fn fnum(&i32) -> i32;
}

/// IOSTAT, ERR, END, EOR and IOMSG: whether a statement has each.
pub type Handlers = [bool; 5];

/// With IOSTAT, no error ends the program.
pub const IOSTAT: Handlers = [true, false, false, false, false];

/// A unit, and the place in the source that its errors name.
#[derive(Clone, Copy)]
pub struct Unit {
    pub number: i32,
    pub file: &'static CStr,
    pub line: i32,
}

impl Cookie {
    pub fn handle(self, [iostat, err, end, eor, iomsg]: Handlers) -> Self {
        // SAFETY: the statement is under way.
        unsafe { enable_handlers(self, iostat, err, end, eor, iomsg) };
        self
    }

    /// Reads or writes bytes, as one character item.
    pub fn bytes(self, transfer: Transfer, bytes: &mut [u8]) -> bool {
        const CFI_ATTRIBUTE_OTHER: u8 = 0;
        const CFI_TYPE_CHAR: i8 = 40;
        let mut words = [0u64; 3];
        let (item, first, length) = (words.as_mut_ptr().cast(), bytes.as_mut_ptr(), bytes.len());
        // SAFETY: the descriptor of a scalar has three words, and the statement is under way.
        unsafe {
            establish(
                item,
                first,
                CFI_ATTRIBUTE_OTHER,
                CFI_TYPE_CHAR,
                length,
                0,
                null(),
            );
            transfer(self, item)
        }
    }

    /// Ends the statement, and gives its IOSTAT.
    pub fn end(self) -> i32 {
        // SAFETY: the statement is under way.
        unsafe { end(self) }
    }
}

/// `HashInquiryKeyword`
fn hash(keyword: &str) -> u64 {
    let step = |hash: u64, letter: u8| 26 * hash + u64::from(letter - b'A');
    keyword.bytes().fold(1, step)
}

impl Unit {
    pub fn begin(self, begin: Begin, handlers: Handlers) -> Cookie {
        // SAFETY: any number may name a unit, and the name of the file is static.
        unsafe { begin(self.number, self.file.as_ptr(), self.line) }.handle(handlers)
    }

    /// Runs a statement that names only the unit. Returns whether it succeeded.
    pub fn run(self, begin: Begin) -> bool {
        self.begin(begin, IOSTAT).end() == 0
    }

    /// Whether INQUIRE gives that answer for a specifier.
    pub fn answers(self, keyword: &str, expected: &str) -> bool {
        let (inquiry, mut answer) = (self.begin(begin_inquire, IOSTAT), [b' '; 16]);
        // SAFETY: the answer is that long.
        unsafe { inquire_character(inquiry, hash(keyword), answer.as_mut_ptr(), answer.len()) };
        inquiry.end() == 0 && answer.trim_ascii_end() == expected.as_bytes()
    }

    /// Whether OPEN gave it a RECL. flang reports the greatest default integer for none.
    pub fn limits_records(self) -> bool {
        let (inquiry, mut length) = (self.begin(begin_inquire, IOSTAT), 0);
        // SAFETY: the integer has that kind.
        unsafe { inquire_integer(inquiry, hash("RECL"), &mut length, 8) };
        inquiry.end() != 0 || length != i32::MAX.into()
    }

    /// A name for its file, even if that is a scratch file or has been moved.
    pub fn path(self) -> String {
        // SAFETY: any number may name a unit.
        format!("/proc/self/fd/{}", unsafe { fnum(&self.number) })
    }

    /// The bytes before its position.
    pub fn position(self) -> u64 {
        // SAFETY: any number may name a unit.
        unsafe { ftell(self.number) as u64 }
    }

    pub fn seek(self, position: u64) {
        // SAFETY: any number may name a unit, and the name of the file is static.
        unsafe {
            fseek(
                self.number,
                position as i64,
                0,
                self.file.as_ptr(),
                self.line,
            )
        };
    }

    /// Opens the same file again, for unformatted stream access.
    pub fn reopen(self, action: &str, swaps: bool) -> Option<Self> {
        let path = self.path();
        let specifiers: [(Set, &str); 6] = [
            (set_file, &path),
            (set_status, "OLD"),
            (set_access, "STREAM"),
            (set_form, "UNFORMATTED"),
            (set_action, action),
            (set_convert, if swaps { "SWAP" } else { "NATIVE" }),
        ];
        let mut number = 0;
        // SAFETY: each text is that long, and the number has that kind.
        let status = unsafe {
            let open = begin_open(self.file.as_ptr(), self.line).handle(IOSTAT);
            for (set, text) in specifiers {
                set(open, text.as_ptr(), text.len());
            }
            get_new_unit(open, &mut number, 4);
            open.end()
        };
        (status == 0).then_some(Self { number, ..self })
    }

    /// Ends the program as an I/O error without a handler does.
    pub fn crash(self, message: &CStr) -> ! {
        // SAFETY: both texts end in NUL.
        unsafe { crash(message.as_ptr(), self.file.as_ptr(), self.line) }
    }
}
