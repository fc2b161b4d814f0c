//! `byval compare`: the same class files flat, boxed, and on HotSpot, each in processes of its own.

mod agreement;
mod measure;
mod page;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::{fmt, fs};

use serde::Serialize;

pub use page::page;

use self::agreement::Agreement;
use self::measure::{CacheMisses, Machine, Run, Runner};
use super::text::{BOLD, COSTLY, FAINT, GOOD, Table, counted, grouped, plain, size, span};
use super::{Error, Result, Subject};

/// What to run, and how often.
pub struct Plan<'a> {
    pub subject: &'a Subject,
    pub jdk_home: &'a Path,
    /// What follows `java`: options, the main class or the jar, and the program's arguments.
    pub command: Vec<String>,
    pub arguments: &'a [String],
    pub runs: u32,
    pub simulates_cache: bool,
}

#[derive(Serialize)]
pub struct Comparison {
    program: String,
    runs: u32,
    outputs: Agreement,
    results: Vec<Figures>,
    /// What a reader must know about the figures.
    notes: Vec<String>,
}

/// Medians, except for the time.
#[derive(Serialize)]
struct Figures {
    name: &'static str,
    seconds: Spread,
    allocated_bytes: u64,
    /// HotSpot's allocation is worked out from its log, which rounds to megabytes.
    allocation_is_estimate: bool,
    peak_memory_bytes: u64,
    collections: u64,
    cache: Option<CacheMisses>,
}

#[derive(Serialize)]
struct Spread {
    median: f64,
    min: f64,
    max: f64,
    samples: Vec<f64>,
}

/// One row of the table, and one chart of the page.
struct Measure {
    title: &'static str,
    /// `None` where it was not measured.
    of: fn(&Figures) -> Option<Reading>,
}

/// A figure as a number, and as it is shown.
struct Reading {
    amount: f64,
    text: String,
}

fn count(number: u64) -> Reading {
    Reading { amount: number as f64, text: grouped(number) }
}

fn bytes(bytes: u64, is_estimate: bool) -> Reading {
    let about = if is_estimate { "~" } else { "" };
    Reading { amount: bytes as f64, text: format!("{about}{}", size(bytes)) }
}

fn time(seconds: f64) -> Reading {
    Reading { amount: seconds, text: duration(seconds) }
}

fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.0} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}

const TIME: &str = "time";
const MEASURES: [Measure; 7] = [
    Measure { title: TIME, of: |figures| Some(time(figures.seconds.median)) },
    Measure { title: "allocated", of: |figures| Some(bytes(figures.allocated_bytes, figures.allocation_is_estimate)) },
    Measure { title: "peak memory", of: |figures| Some(bytes(figures.peak_memory_bytes, false)) },
    Measure { title: "collections", of: |figures| Some(count(figures.collections)) },
    Measure { title: "instructions", of: |figures| figures.cache.map(|cache| count(cache.instructions)) },
    Measure { title: "L1 data misses", of: |figures| figures.cache.map(|cache| count(cache.l1_misses)) },
    Measure {
        title: "last-level data misses",
        of: |figures| figures.cache.map(|cache| count(cache.last_level_misses)),
    },
];

/// One line on standard error, which a terminal shows in place.
struct Progress {
    done: u32,
    total: u32,
}

impl Progress {
    fn during<R>(&mut self, what: fmt::Arguments<'_>, action: impl FnOnce() -> R) -> R {
        const ERASE_LINE: &str = "\r\x1b[K";
        self.done += 1;
        let is_terminal = io::stderr().is_terminal();
        eprint!("[{}/{}] {what}{}", self.done, self.total, if is_terminal { "" } else { "\n" });
        let result = action();
        eprint!("{}", if is_terminal { ERASE_LINE } else { "" });
        result
    }
}

impl Comparison {
    pub fn run(plan: &Plan<'_>) -> Result<Comparison> {
        let runner = Runner::new(plan)?;
        let simulates = plan.simulates_cache && measure::has_valgrind();
        let simulated = if simulates { &Machine::ALL[..2] } else { &[] };
        let mut progress = Progress { done: 0, total: plan.runs * Machine::ALL.len() as u32 + simulated.len() as u32 };

        // Taking turns spreads any change in the machine's load over all three.
        let mut runs = Machine::ALL.map(|machine| (machine, Vec::new()));
        for round in 1..=plan.runs {
            for (machine, runs) in &mut runs {
                let name = machine.name();
                let total = plan.runs;
                runs.push(progress.during(format_args!("{name}, run {round} of {total}"), || runner.time(*machine))?);
            }
        }
        let mut results: Vec<Figures> = runs.iter().map(|(machine, runs)| Figures::of(*machine, runs)).collect();
        let mut notes = vec![
            "Time and peak memory are of the whole process, start-up included.".to_owned(),
            "HotSpot's allocation (~) is worked out from its collector's log.".to_owned(),
        ];
        for (&machine, figures) in simulated.iter().zip(&mut results) {
            let name = machine.name();
            match progress.during(format_args!("{name}, under valgrind"), || runner.simulate(machine)) {
                Ok(misses) => figures.cache = Some(misses),
                Err(error) => notes.push(format!("No cache figures: {error}")),
            }
        }
        if plan.simulates_cache {
            notes.push(if simulates { measure::CACHE_NOTE } else { measure::NO_VALGRIND }.to_owned());
        }
        let read = |run: &Run| fs::read(&run.output).map_err(Error::io("read", &run.output));
        let mut outputs = Vec::new();
        for (machine, runs) in &runs {
            outputs.push((machine.name(), runs.iter().map(read).collect::<Result<_>>()?));
        }
        let outputs = Agreement::of(&outputs);
        if !outputs.agree && plan.runs == 1 {
            notes.push("With --runs 2 or more, numbers that change from run to run are not compared.".to_owned());
        }
        let words = [plan.subject.path.display().to_string()].into_iter().chain(plan.arguments.iter().cloned());
        let program = words.collect::<Vec<_>>().join(" ");
        Ok(Comparison { program, runs: plan.runs, outputs, results, notes })
    }

    /// Whether the outputs differ.
    pub fn has_failed(&self) -> bool {
        !self.outputs.agree
    }

    fn measures(&self) -> impl Iterator<Item = &'static Measure> {
        MEASURES.iter().filter(|measure| self.results.iter().any(|figures| (measure.of)(figures).is_some()))
    }

    /// As in `3.1x`: the figure of one of the others over the flat one.
    fn ratio(&self, measure: &Measure, figures: &Figures) -> Option<String> {
        let flat = (measure.of)(&self.results[0])?.amount;
        let other = (measure.of)(figures)?.amount;
        (flat > 0.0).then(|| format!("{:.*}x", if other < 10.0 * flat { 2 } else { 0 }, other / flat))
    }

    fn method(&self) -> String {
        format!("median of {} each", counted(self.runs.into(), "run", "runs"))
    }
}

impl Figures {
    fn of(machine: Machine, runs: &[Run]) -> Figures {
        let median = |of: fn(&Run) -> u64| Spread::of(runs.iter().map(|run| of(run) as f64).collect()).median as u64;
        Figures {
            name: machine.name(),
            seconds: Spread::of(runs.iter().map(|run| run.seconds).collect()),
            allocated_bytes: median(|run| run.heap.allocated_bytes),
            allocation_is_estimate: machine == Machine::HotSpot,
            peak_memory_bytes: median(|run| run.peak_memory_bytes),
            collections: median(|run| run.heap.gc_count),
            cache: None,
        }
    }
}

impl Spread {
    fn of(samples: Vec<f64>) -> Spread {
        debug_assert!(!samples.is_empty(), "there is at least one run");
        let mut sorted = samples.clone();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        Spread {
            median: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
            min: sorted[0],
            max: sorted[last],
            samples,
        }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", duration(self.min), duration(self.max))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", span(BOLD, &self.program), self.method())?;
        for line in self.outputs.lines() {
            writeln!(f, "{}", span(if self.outputs.agree { GOOD } else { COSTLY }, line))?;
        }
        let mut table = Table::new(2, "<>>>>>");
        let names = self.results.iter().map(|figures| figures.name.to_owned());
        let others = &self.results[1..];
        let ratios = others.iter().map(|figures| format!("{}/flat", figures.name));
        table.heading([String::new()].into_iter().chain(names).chain(ratios));
        for measure in self.measures() {
            let or_dash = |text: Option<String>| plain(text.as_deref().unwrap_or("-"));
            let mut row = vec![plain(measure.title)];
            for figures in &self.results {
                row.push(or_dash((measure.of)(figures).map(|reading| reading.text)));
            }
            for figures in others {
                row.push(or_dash(self.ratio(measure, figures)));
            }
            table.row(row);
            if measure.title == TIME {
                let spreads = self.results.iter().map(|figures| figures.seconds.to_string());
                table.heading(["  spread".to_owned()].into_iter().chain(spreads));
            }
        }
        writeln!(f, "\n{table}")?;
        for line in self.notes.iter().flat_map(|note| note.lines()) {
            writeln!(f, "{}", span(FAINT, line))?;
        }
        Ok(())
    }
}
