//! The project's chores: `cargo xtask --help`.

mod bench;
mod chaos;
mod cluster;
mod codegen;
mod compose;
mod fixtures;
mod pgo;
mod test;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the tests, with whichever real servers this machine can start
    Test(test::Test),
    /// Run the cluster as local processes, behind nginx
    Cluster(cluster::Cluster),
    /// Build the image, bring the compose file up, and test it as a user would
    Compose(compose::Compose),
    /// Install the Helm chart on the cluster that kubectl points at, and scale, upgrade and disturb it under load
    Kubernetes(chaos::Kubernetes),
    /// Regenerate the Rust in crates/proto
    Codegen(codegen::Codegen),
    /// Inject faults under load, and hold Firn to its promises
    Chaos(chaos::Chaos),
    /// Ask for more than Firn can do, and check that it stays up and bounded
    Overload(chaos::Overload),
    /// Upgrade from a release's own programs, under load, one replica at a time
    Upgrade(chaos::Upgrade),
    /// Save what this version stores and promises, for later versions' tests
    Fixtures(fixtures::Fixtures),
    /// Build the fastest program: `dist`, guided by a profile of Firn at work
    Pgo(pgo::Pgo),
    /// Measure speed, on a release build
    #[command(subcommand)]
    Bench(bench::Bench),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test(task) => task.run(),
        Task::Cluster(task) => task.run(),
        Task::Compose(task) => task.run(),
        Task::Kubernetes(task) => task.run(),
        Task::Codegen(task) => task.run(),
        Task::Chaos(task) => task.run(),
        Task::Overload(task) => task.run(),
        Task::Upgrade(task) => task.run(),
        Task::Fixtures(task) => task.run(),
        Task::Pgo(task) => task.run(),
        Task::Bench(bench) => bench.run(),
    }
}
