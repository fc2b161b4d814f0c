//! Golden tests of generated code. In each program of `tests/codegen`, the lines before a static method say what the
//! JIT must make of it:
//!
//! ```text
//! //? graph 0 New        the optimized graph has no line that contains `New`
//! //? loop 3 mulsd       the loops of its machine code have exactly three such lines
//! //? loop some mulpd    ... at least one
//! //? for f graph 0 New  the same, of the body that the method `f` calls
//! ```
//!
//! A method whose name starts with `split` has a body for each caller.

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use support::{Program, byval, run};

fn main() -> ExitCode {
    let trial = |program: Program| Trial::test(format!("codegen/{}", program.name), move || check(&program));
    libtest_mimic::run(&Arguments::from_args(), Program::all_in("tests/codegen").into_iter().map(trial).collect())
        .exit_code()
}

fn check(program: &Program) -> Result<(), Failed> {
    let switches = ["--jit=wait", "--jit=check", "--jit=threshold=300", "--jit=dump=Main."];
    let outcome = run(byval().arg("run").args(switches).arg("--jit=split=Main.split").arg(&program.path));
    program.judge(&outcome)?;

    let (mut claims, mut checked) = (Vec::new(), 0);
    for line in program.source.lines().map(str::trim) {
        if let Some(claim) = line.strip_prefix("//? ") {
            claims.push(claim);
        } else if !claims.is_empty() {
            let method = line.split('(').next().and_then(|head| head.split(' ').next_back()).unwrap();
            checked += claims.len();
            for claim in claims.drain(..) {
                let (caller, claim) = match claim.strip_prefix("for ").and_then(|rest| rest.split_once(' ')) {
                    Some((caller, claim)) => (Some(caller), claim),
                    None => (None, claim),
                };
                let listing = last_listing(&outcome.stderr, method, caller);
                let listing = listing.ok_or(format!("{method} was not compiled"))?;
                judge(claim, &listing).map_err(|why| format!("{method}: {why}"))?;
            }
        }
    }
    if checked == 0 { Err("the program claims nothing".into()) } else { Ok(()) }
}

/// The graph and the machine code of the method's latest compilation, other than for entry at a loop.
fn last_listing<'a>(dump: &'a str, method: &str, caller: Option<&str>) -> Option<Vec<&'a str>> {
    let is_body = |line: &str| caller.is_none_or(|caller| line.contains(&format!(" for Main.{caller}")));
    let lines: Vec<&str> = dump.lines().collect();
    let start = lines.iter().rposition(|line| {
        line.starts_with(&format!("Main.{method}(")) && is_body(line) && !line.contains(" at loop ")
    })?;
    Some(lines[start + 1..].iter().copied().take_while(|line| !line.starts_with("Main.")).collect())
}

fn address(word: &str) -> Option<u64> {
    u64::from_str_radix(word.trim_start_matches("0x"), 16).ok().filter(|&address| address > u32::MAX.into())
}

fn judge(claim: &str, listing: &[&str]) -> Result<(), String> {
    let [part, count, text] = claim.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        return Err(format!("bad claim `{claim}`"));
    };
    let place = |line: &str| address(line.split_whitespace().next()?);
    let (code, graph): (Vec<&str>, Vec<&str>) = listing.iter().partition(|line| place(line).is_some());
    let lines: Vec<&str> = match part {
        "graph" => graph.iter().filter_map(|line| line.split(';').next()).collect(),
        "loop" => {
            // Cold code stands after the first return, and jumps back too.
            let hot = code.iter().take_while(|line| !line.ends_with("ret"));
            let jumps = hot
                .filter(|line| line.contains("  j"))
                .filter_map(|line| Some(address(line.rsplit(' ').next()?)?..=place(line)?));
            let loops: Vec<_> = jumps.collect();
            code.iter()
                .copied()
                .filter(|line| loops.iter().any(|range| range.contains(&place(line).unwrap())))
                .collect()
        }
        _ => return Err(format!("bad claim `{claim}`")),
    };
    let found = lines.iter().filter(|line| line.contains(text)).count();
    let holds = !lines.is_empty() && if count == "some" { found > 0 } else { count == found.to_string() };
    if holds { Ok(()) } else { Err(format!("`{claim}` fails with {found}:\n{}", listing.join("\n"))) }
}
