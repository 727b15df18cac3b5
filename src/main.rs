//! The `gemmx` command.

fn main() -> std::process::ExitCode {
    gemmx::main()
}
