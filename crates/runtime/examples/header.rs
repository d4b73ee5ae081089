//! Prints `ccopt.h`.

fn main() {
    print!("{}", ccopt_runtime::abi::header());
}
