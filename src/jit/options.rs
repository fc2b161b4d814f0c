//! The JIT's switches, given as `--jit=KEY[=VALUE]`.

use super::passes::PIPELINE;
use super::stress::Stress;

const KEYS: &str = "log, dump=METHOD, dump-passes, off=PASS, check, time, perf-map, wait, threshold=CALLS, split=METHOD, code-cache=KB";

#[derive(Default)]
pub struct Options {
    /// Report each compilation and deoptimization.
    pub log: bool,
    /// Print the graph and the machine code of methods whose name contains one of these.
    pub dump: Vec<String>,
    /// Print the graph after each pass too.
    pub dump_passes: bool,
    pub off: Vec<String>,
    /// Check the graph after each pass, and have the register allocator verify its input.
    pub check: bool,
    /// Add the time of each pass to the log.
    pub time: bool,
    /// Name compiled code for `perf`.
    pub perf_map: bool,
    /// Compile on the thread that asks, which makes a run repeatable.
    pub wait: bool,
    pub threshold: Option<u32>,
    /// Give methods whose name contains one of these a body for each method that calls them directly.
    pub split: Vec<String>,
    /// Stop compiling when this many KB of code have been made.
    pub code_cache: Option<u32>,
    pub stress: Stress,
}

impl Options {
    pub fn parse(switches: &[String]) -> Result<Options, String> {
        let mut options = Options { check: cfg!(debug_assertions), ..Options::default() };
        for switch in switches {
            match switch.split_once('=').map_or((&switch[..], None), |(key, value)| (key, Some(value))) {
                ("log", None) => options.log = true,
                ("dump", Some(method)) => options.dump.push(method.to_owned()),
                ("split", Some(method)) => options.split.push(method.to_owned()),
                ("dump-passes", None) => options.dump_passes = true,
                ("off", Some(pass)) if PIPELINE.iter().any(|known| known.name == pass) => {
                    options.off.push(pass.to_owned())
                }
                ("off", Some(pass)) => {
                    let names: indexmap::IndexSet<_> = PIPELINE.iter().map(|pass| pass.name).collect();
                    return Err(format!(
                        "there is no pass `{pass}`; the passes are {}",
                        Vec::from_iter(names).join(", ")
                    ));
                }
                ("check", None) => options.check = true,
                ("time", None) => (options.time, options.log) = (true, true),
                ("perf-map", None) => options.perf_map = true,
                ("wait", None) => options.wait = true,
                ("threshold", Some(calls)) if calls.parse::<u16>().is_ok() => options.threshold = calls.parse().ok(),
                ("code-cache", Some(size)) if size.parse::<u32>().is_ok() => options.code_cache = size.parse().ok(),
                ("stress-deopt", Some(seed)) => options.stress.deopt = seed.parse().ok(),
                ("stress-jit", Some(seed)) => options.stress.jit = seed.parse().ok(),
                _ => return Err(format!("unknown JIT switch `{switch}`; the switches are {KEYS}")),
            }
        }
        Ok(options)
    }
}
