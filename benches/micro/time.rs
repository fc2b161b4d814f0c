//! Times the microbenchmarks with criterion, and then sets the three forms of each case side by side.
//!
//! Each case runs in a VM of its own, which warms up once and then times passes on request, so that no figure holds
//! start-up or preparation.

mod cases;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use cases::{Case, Form};
use criterion::{Criterion, SamplingMode, Throughput};

/// Arrays that fit the usual first, second and third cache, and one that fits none.
const ARRAY_KIBS: [u64; 4] = [16, 256, 4 << 10, 128 << 10];
/// With `--quick`, criterion may be content with a few microseconds, in which the processor's caches are still cold.
const SETTLING_TIME: Duration = Duration::from_millis(30);

fn main() {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100));
    let mut criterion = brief.measurement_time(Duration::from_millis(500)).configure_from_args();
    let rows: Vec<String> = Case::all(&ARRAY_KIBS).into_iter().filter_map(|case| bench(&mut criterion, case)).collect();
    criterion.final_summary();
    if !rows.is_empty() {
        println!("\n{:26}{:^30}{:^30}{:^30}", "", "best ns per element", "time ratio", "bytes per element");
        let forms = Form::ALL.map(|form| format!("{:>10}", form.name())).concat();
        println!("{:26}{forms}{:>16}{:>14}{forms}\n{}", "", "flat/primitive", "flat/boxed", rows.join("\n"));
    }
}

/// Returns the case's row of the summary, unless the filter left one of its forms out.
fn bench(criterion: &mut Criterion, case: Case) -> Option<String> {
    let mut group = criterion.benchmark_group(case.name());
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(case.length()));
    let figures = Form::ALL.map(|form| {
        let mut worker = None;
        group.bench_function(form.name(), |bencher| {
            let worker = worker.get_or_insert_with(|| Worker::start(case, form));
            bencher.iter_custom(|passes| worker.time(passes));
        });
        worker.map(Worker::finish)
    });
    group.finish();

    let [Some(primitive), Some(flat), Some(boxed)] = figures else { return None };
    assert_eq!([flat.checksum, boxed.checksum], [primitive.checksum; 2], "the forms of {} disagree", case.name());
    let per_element = |figure: fn(Figures) -> f64| {
        [primitive, flat, boxed].map(|figures| format!("{:10.2}", figure(figures) / case.length() as f64)).concat()
    };
    Some(format!(
        "{:26}{}{:16.2}{:14.2}{}",
        case.name(),
        per_element(|figures| figures.best_pass_ns),
        flat.best_pass_ns / primitive.best_pass_ns,
        flat.best_pass_ns / boxed.best_pass_ns,
        per_element(|figures| figures.table_bytes as f64),
    ))
}

#[derive(Clone, Copy)]
struct Figures {
    checksum: i64,
    /// What making and filling the array allocates.
    table_bytes: i64,
    best_pass_ns: f64,
}

/// A VM that holds one case, ready to run.
struct Worker {
    vm: Child,
    answers: BufReader<ChildStdout>,
    figures: Figures,
}

impl Worker {
    fn start(case: Case, form: Form) -> Worker {
        let mut vm = case.command(form).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut answers = BufReader::new(vm.stdout.take().unwrap());
        let [checksum, table_bytes] = read_numbers(&mut answers);
        let figures = Figures { checksum, table_bytes, best_pass_ns: f64::INFINITY };
        let mut worker = Worker { vm, answers, figures };
        let mut passes = 1;
        while worker.time(passes) < SETTLING_TIME {
            passes *= 2;
        }
        worker
    }

    fn time(&mut self, passes: u64) -> Duration {
        writeln!(self.vm.stdin.as_ref().unwrap(), "{passes}").unwrap();
        let [nanoseconds] = read_numbers(&mut self.answers);
        self.figures.best_pass_ns = self.figures.best_pass_ns.min(nanoseconds as f64 / passes as f64);
        Duration::from_nanos(nanoseconds as u64)
    }

    /// Waiting closes the VM's input, which ends it.
    fn finish(mut self) -> Figures {
        assert!(self.vm.wait().unwrap().success(), "the VM failed");
        self.figures
    }
}

fn read_numbers<const N: usize>(answers: &mut impl BufRead) -> [i64; N] {
    let mut line = String::new();
    answers.read_line(&mut line).unwrap();
    let numbers: Vec<i64> = line.split_whitespace().flat_map(str::parse).collect();
    numbers.try_into().unwrap_or_else(|_| panic!("the VM answered {line:?}"))
}
