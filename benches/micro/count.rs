//! Counts the microbenchmarks' instructions and simulated cache misses with gungraun, on valgrind's callgrind.
//!
//! The program writes a line when it has warmed up. Callgrind forgets what it has counted at that write and keeps the
//! state of its caches, so that no figure holds start-up or preparation.

mod cases;

use cases::{Case, Form};
use gungraun::{
    Bench, BinaryBenchmark, BinaryBenchmarkConfig, BinaryBenchmarkGroup, Callgrind, Command, EventKind, Stdio,
    binary_benchmark_group, main,
};

/// The simulated caches hold 32 KiB and 8 MiB. One array fits each, and one fits neither.
const ARRAY_KIBS: [u64; 3] = [16, 1 << 10, 64 << 10];
/// Short arrays are passed over repeatedly, until ending the VM is a small part of the count.
const LEAST_ELEMENTS: u64 = 1 << 22;

fn config() -> BinaryBenchmarkConfig {
    let arguments = ["--zero-before=Java_java_io_FileOutputStream_writeBytes", "--separate-threads=no"];
    let events = [EventKind::Ir, EventKind::D1mr, EventKind::D1mw, EventKind::DLmr, EventKind::DLmw];
    let mut config = BinaryBenchmarkConfig::default();
    config.env_clear(false).tool(Callgrind::with_args(arguments).format(events));
    config
}

fn add_cases(group: &mut BinaryBenchmarkGroup) {
    for form in Form::ALL {
        let mut benchmark = BinaryBenchmark::new(form.name());
        for case in Case::all(&ARRAY_KIBS) {
            let vm = case.command(form);
            let passes = LEAST_ELEMENTS.div_ceil(case.length());
            let mut command = Command::new(vm.get_program());
            command.args(vm.get_args()).arg(passes.to_string()).stdout(Stdio::Null);
            benchmark.bench(Bench::new(case.name()).command(command));
        }
        group.binary_benchmark(benchmark);
    }
}

binary_benchmark_group!(name = micro, benchmarks = |group: &mut BinaryBenchmarkGroup| add_cases(group));
main!(config = config(), binary_benchmark_groups = micro);
