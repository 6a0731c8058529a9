fn main() -> std::process::ExitCode {
    lltop::run()
}
