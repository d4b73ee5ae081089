//! Unformatted READ and WRITE statements of any length, in the memory of their largest item.
//!
//! flang's runtime keeps all that one statement transfers in a buffer, and copies the buffer each
//! time that it grows. So the `ccopt_io_*` functions, which stand for the steps of such a statement,
//! give each item a statement of its own on a unit with stream access. Where that is not possible,
//! they pass the steps on to one statement of flang's.
//!
//! This is a crate of its own so that only the programs that call it need flang's runtime.

mod flang;
mod record;

use std::ffi::{CStr, c_char, c_void};

use flang::{Begin, Cookie, Handlers, IOSTAT, Transfer, Unit};
use record::Record;

enum Route {
    /// All steps go to this statement.
    Whole(Cookie),
    /// The unit has stream access. The statement is that of the next item, if it has begun.
    Stream(Option<Cookie>),
    Record(Record),
}

struct Statement {
    unit: Unit,
    begin: Begin,
    handlers: Handlers,
    route: Route,
    /// The statement of an item that failed. Later items are ignored.
    failed: Option<Cookie>,
    /// The worst IOSTAT of the statements that have ended.
    status: i32,
}

impl Statement {
    fn new(unit: Unit, begin: Begin, record: fn(Unit) -> Option<Record>) -> Box<Self> {
        let handlers = Handlers::default();
        let whole = || Route::Whole(unit.begin(begin, handlers));
        let route = if !unit.answers("FORM", "UNFORMATTED") {
            whole()
        } else if unit.answers("ACCESS", "STREAM") {
            Route::Stream(Some(unit.begin(begin, handlers)))
        } else if unit.answers("ACCESS", "SEQUENTIAL") {
            record(unit).map_or_else(whole, Route::Record)
        } else {
            whole()
        };
        Box::new(Self {
            unit,
            begin,
            handlers,
            route,
            failed: None,
            status: 0,
        })
    }

    /// The statement of flang's that is under way, if any is.
    fn cookie(&self) -> Option<Cookie> {
        match self.route {
            Route::Whole(cookie) | Route::Stream(Some(cookie)) => Some(cookie),
            Route::Stream(None) | Route::Record(_) => self.failed,
        }
    }

    /// Ends the statement of an item, or leaves the remaining steps to it if it has failed.
    fn conclude(&mut self, cookie: Cookie, succeeded: bool) -> bool {
        if succeeded {
            self.status = self.status.max(cookie.end());
        } else {
            self.failed = Some(cookie);
        }
        succeeded
    }

    /// Starts again on the program's own unit, so that flang reports an error in its own words.
    fn restart(&mut self) -> Cookie {
        let cookie = self.unit.begin(self.begin, self.handlers);
        if let Route::Record(record) = std::mem::replace(&mut self.route, Route::Whole(cookie)) {
            record.abandon();
        }
        cookie
    }

    /// # Safety
    /// `transfer` must be safe for the item.
    unsafe fn item(&mut self, transfer: Transfer, item: *const c_void) -> bool {
        // SAFETY: the caller vouches for the item.
        let transfer = |cookie| unsafe { transfer(cookie, item) };
        match &mut self.route {
            _ if self.failed.is_some() => false,
            Route::Whole(cookie) => transfer(*cookie),
            Route::Stream(begun) => {
                let begin = || self.unit.begin(self.begin, self.handlers);
                let cookie = begun.take().unwrap_or_else(begin);
                self.conclude(cookie, transfer(cookie))
            }
            Route::Record(record) if record.is_read() => {
                let cookie = record.stream.begin(self.begin, IOSTAT);
                transfer(cookie);
                let Some(length) = record.overrun(cookie.end() != 0) else {
                    return true;
                };
                (self.restart()).bytes(flang::input, &mut vec![0; length as usize + 1])
            }
            Route::Record(record) => {
                let cookie = record.stream.begin(self.begin, self.handlers);
                self.conclude(cookie, transfer(cookie))
            }
        }
    }
}

/// # Safety
/// `file` must be static, and end in NUL.
unsafe fn unit(number: i32, file: *const c_char, line: i32) -> Unit {
    // SAFETY: the conditions are the caller's.
    let file = unsafe { CStr::from_ptr(file) };
    Unit { number, file, line }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ccopt_io_BeginUnformattedInput(
    number: i32,
    file: *const c_char,
    line: i32,
) -> Box<Statement> {
    // SAFETY: flang passes a constant.
    let unit = unsafe { unit(number, file, line) };
    Statement::new(unit, flang::begin_input, Record::to_read)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ccopt_io_BeginUnformattedOutput(
    number: i32,
    file: *const c_char,
    line: i32,
) -> Box<Statement> {
    // SAFETY: flang passes a constant.
    let unit = unsafe { unit(number, file, line) };
    Statement::new(unit, flang::begin_output, Record::to_write)
}

#[unsafe(no_mangle)]
extern "C" fn ccopt_io_EnableHandlers(
    statement: &mut Statement,
    iostat: bool,
    err: bool,
    end: bool,
    eor: bool,
    iomsg: bool,
) {
    statement.handlers = [iostat, err, end, eor, iomsg];
    if let Some(cookie) = statement.cookie() {
        cookie.handle(statement.handlers);
    }
}

#[unsafe(no_mangle)]
extern "C" fn ccopt_io_SetPos(statement: &mut Statement, position: i64) -> bool {
    let cookie = statement.cookie().unwrap_or_else(|| statement.restart());
    // SAFETY: the statement is under way.
    unsafe { flang::set_pos(cookie, position) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ccopt_io_InputDescriptor(of: &mut Statement, item: *const c_void) -> bool {
    // SAFETY: the item is a descriptor of a variable.
    unsafe { of.item(flang::input, item) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ccopt_io_OutputDescriptor(of: &mut Statement, item: *const c_void) -> bool {
    // SAFETY: the item is a descriptor.
    unsafe { of.item(flang::output, item) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ccopt_io_GetIoMsg(statement: &Statement, text: *mut u8, length: usize) {
    if let Some(cookie) = statement.cookie() {
        // SAFETY: the text is that long.
        unsafe { flang::get_message(cookie, text, length) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn ccopt_io_EndIoStatement(statement: Box<Statement>) -> i32 {
    let mut status = statement.cookie().map_or(statement.status, Cookie::end);
    if let Route::Record(record) = statement.route {
        status = status.max(record.complete(statement.handlers));
    }
    status
}

/// Writes out what flang's runtime holds for standard output.
pub fn flush_output() {
    const OUTPUT_UNIT: i32 = 6;
    // SAFETY: no other statement is under way, and this one reports its errors to no one.
    unsafe {
        let statement = flang::begin_flush(OUTPUT_UNIT, std::ptr::null(), 0);
        flang::enable_handlers(statement, true, false, false, false, false);
        flang::end(statement);
    }
}
