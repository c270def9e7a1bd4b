//! `firn-analytics` as a program of its own. `firn` does the same when it is run under that name.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    firn_analytics::program::main()
}
