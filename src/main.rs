//! The `byval` command.

fn main() -> std::process::ExitCode {
    byval::cli::main()
}
