use std::process::ExitCode;

fn main() -> ExitCode {
    cozybake::main()
}
