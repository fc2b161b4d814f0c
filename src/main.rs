//! The `byval` command.

use byval::platform::allocator::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    Allocator::prepare();
    byval::cli::main()
}
