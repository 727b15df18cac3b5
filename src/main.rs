//! The `gemmx` command.

mod allocator;

fn main() -> std::process::ExitCode {
    gemmx::main()
}
