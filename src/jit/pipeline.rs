//! One compilation from end to end: build, optimize, emit, install.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::sync::Arc;
use std::time::Instant;

use super::backend::Backend;
use super::compiled::Compiled;
use super::ir::Graph;
use super::options::Options;
use super::passes::{self, PIPELINE};
use super::unload::Job;
use super::{Refusal, Speculation, build, listing};
use crate::platform::executable;
use crate::runtime::Thread;

pub struct Pipeline {
    options: &'static Options,
    backend: Backend,
    /// Nothing more is compiled while there are this many bytes of code.
    budget: usize,
    perf_map: Option<File>,
}

impl Pipeline {
    pub fn new(options: &'static Options) -> Result<Pipeline, String> {
        let perf_map = options.perf_map.then(executable::create_perf_map).transpose();
        let perf_map = perf_map.map_err(|error| format!("cannot write the perf map: {error}"))?;
        // The rest is kept for the stubs of upcalls, which have no interpreter to fall back on.
        let share = executable::capacity() / 16 * 15;
        let budget = options.code_cache.map_or(share, |size| share.min((size as usize) << 10));
        Ok(Pipeline { options, backend: Backend::new(options.check), budget, perf_map })
    }

    pub fn compile(
        &mut self,
        thread: &'static Thread,
        job: &Job,
        speculation: Speculation,
    ) -> Result<Arc<Compiled>, Refusal> {
        if executable::used() >= self.budget {
            return Err(Refusal::CACHE_IS_FULL);
        }
        let (options, request) = (self.options, job.request);
        let is_dumped = options.dump.iter().any(|pattern| request.to_string().contains(pattern));
        let (started, mut times) = (Instant::now(), String::new());
        let mut lap = started;
        let mut finished = |stage: &str, graph: &Graph| {
            if options.time {
                let _ = write!(times, " {stage} {}", lap.elapsed().as_micros());
            }
            if is_dumped && options.dump_passes {
                eprintln!("{request} after {stage}:\n{graph}");
            }
            if let Some(Err(fault)) = options.check.then(|| graph.check()) {
                panic!("{request} after {stage}: {fault}\n{graph}");
            }
            lap = Instant::now();
        };

        options.stress.begin_compilation(request);
        let mut graph = build::build(thread, job, speculation)?;
        passes::tidy(&mut graph);
        finished("build", &graph);
        let mut cleaned: Vec<&str> = Vec::new();
        for pass in PIPELINE.iter().filter(|pass| !options.off.iter().any(|off| off == pass.name)) {
            if options.stress.skips_pass() || cleaned.contains(&pass.name) {
                continue;
            } else if pass.run(&mut graph) {
                cleaned.clear();
            }
            cleaned.extend(pass.is_clean_up.then_some(pass.name));
            finished(pass.name, &graph);
        }
        options.stress.weaken_guards(&mut graph);
        let code = self.backend.emit(&graph, request)?;
        listing::keep(&graph, request, &code);
        let (size, dumped) = (code.bytes.len(), is_dumped.then(|| code.bytes[..code.instruction_bytes].to_vec()));
        let compiled = Compiled::install(job, code, &graph.assumptions)?;

        let start = compiled.entry();
        if options.time {
            let _ = write!(times, " emit {}", lap.elapsed().as_micros());
        }
        if let Some(bytes) = dumped {
            eprintln!("{request}:\n{graph}\n{}", executable::disassemble(&bytes, start));
        }
        if options.log {
            eprintln!("jit: compiled {request}: {size} bytes in {} µs{times}", started.elapsed().as_micros());
        }
        if let Some(map) = &mut self.perf_map {
            // A profile with a name missing is no reason to stop the program.
            let _ = map.write_all(format!("{start:x} {size:x} {request}\n").as_bytes());
        }
        Ok(compiled)
    }
}
