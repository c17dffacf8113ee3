use std::process::ExitCode;

fn main() -> ExitCode {
    mekiki::main()
}
