//! The report after a run: the boxes that were really made, how the hot calls dispatch, and why compiled code was left.

use std::cmp::Reverse;
use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;

use super::boxing;
use super::names::{self, Location};
use super::text::{BOLD, COSTLY, FAINT, GOOD, NOTE, Table, counted, grouped, plain, size, span};
use crate::classfile::FieldType;
use crate::code::{Instr, Pc};
use crate::runtime::journal::{BoxSite, Journal, Surprise};
use crate::runtime::{Body, Class, JavaFrame, Observed};

/// A call site is hot once the interpreter has made this many calls there.
const HOT_CALLS: u64 = 200;
/// Text shows this many rows of a table, and JSON all.
const SHOWN_ROWS: usize = 30;

#[derive(Serialize)]
pub struct RunReport {
    boxes: Vec<Boxes>,
    call_sites: Vec<CallSite>,
    deoptimizations: Vec<Deoptimization>,
}

#[derive(Serialize)]
struct Boxes {
    #[serde(flatten)]
    kind: BoxKind,
    count: u64,
    bytes: u64,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct BoxKind {
    at: Option<Location>,
    class: String,
    cause: String,
    /// The library's or the generated method that made them on behalf of that line.
    inside: Option<String>,
}

#[derive(Serialize)]
struct CallSite {
    at: Location,
    callee: String,
    state: &'static str,
    /// Until the JIT took over.
    profiled_calls: u64,
    receivers: Vec<Receiver>,
    /// Calls on classes for which the profile had no room.
    other_calls: u64,
}

#[derive(Serialize)]
struct Receiver {
    class: String,
    calls: u64,
}

#[derive(Serialize)]
struct Deoptimization {
    at: Location,
    compiled_method: String,
    reason: String,
    count: u64,
    /// Whether the compiled method, or the one in which the guard failed, is the program's own.
    in_program: bool,
}

impl RunReport {
    /// What the journal holds now. Polymorphic call sites come first.
    pub fn of(journal: &Journal) -> RunReport {
        let mut call_sites: Vec<_> = journal.bodies.lock().iter().copied().flat_map(hot_call_sites).collect();
        call_sites.sort_by_key(|site| (Reverse(site.receivers.len().min(3)), site.at.clone()));
        RunReport { boxes: boxes(journal), call_sites, deoptimizations: deoptimizations(journal) }
    }
}

fn boxes(journal: &Journal) -> Vec<Boxes> {
    let mut totals = IndexMap::<BoxKind, (u64, u64)>::new();
    for (&BoxSite { class, maker, origin }, &count) in journal.boxes.lock().iter() {
        let elsewhere = maker.filter(|maker| Some(*maker) != origin && !maker.body.is_hidden);
        let kind = BoxKind {
            at: origin.or(maker).map(Location::of),
            class: class_name(class),
            cause: maker.map_or("made by native code".to_owned(), boxing::cause),
            inside: elsewhere.filter(|maker| !maker.method().is_native()).map(|maker| names::method(maker.method())),
        };
        let (total_count, total_bytes) = totals.entry(kind).or_default();
        *total_count += count;
        *total_bytes += count * class.shape().instance_size() as u64;
    }
    let mut boxes: Vec<_> = totals.into_iter().map(|(kind, (count, bytes))| Boxes { kind, count, bytes }).collect();
    boxes.sort_by_key(|boxes| Reverse(boxes.bytes));
    boxes
}

/// A lambda's class is called by its host, without the address that makes its name unique.
fn class_name(class: &Class) -> String {
    let name = match class.name.rsplit_once('+') {
        Some((host, _)) if class.is_hidden => host,
        _ => class.name,
    };
    names::type_name(FieldType::of_class(name))
}

fn hot_call_sites(body: &'static Body) -> impl Iterator<Item = CallSite> {
    body.code.instrs.iter().zip(0..).filter_map(move |(instr, pc)| {
        let Instr::Call { site, .. } = *instr else { return None };
        let profile = &body.calls[site.index()].receivers;
        let receiver = |(class, calls): (&Class, u32)| Receiver { class: class_name(class), calls: calls.into() };
        let receivers: Vec<_> = profile.classes().into_iter().map(receiver).collect();
        let other_calls = u64::from(profile.others());
        let profiled_calls = receivers.iter().map(|receiver| receiver.calls).sum::<u64>() + other_calls;
        (profiled_calls >= HOT_CALLS).then(|| CallSite {
            at: Location::of(JavaFrame { body, pc: Pc(pc) }),
            callee: boxing::callee(body, site),
            state: ["monomorphic", "bimorphic", "megamorphic"][receivers.len().clamp(1, 3) - 1],
            profiled_calls,
            receivers,
            other_calls,
        })
    })
}

fn deoptimizations(journal: &Journal) -> Vec<Deoptimization> {
    let noted = journal.deoptimizations.lock();
    let described = noted.iter().map(|(exit, &count)| Deoptimization {
        at: Location::of(exit.at),
        compiled_method: names::method(exit.compiled),
        reason: reason(exit.surprise),
        count,
        in_program: exit.compiled.is_the_programs() || exit.at.method().is_the_programs(),
    });
    let mut described: Vec<_> = described.collect();
    described.sort_by_key(|exit| (!exit.in_program, Reverse(exit.count)));
    described
}

fn reason(surprise: Surprise) -> String {
    let words = match surprise {
        Surprise::Receiver(class) => return format!("a call met a new class of receiver, {}", class_name(class)),
        Surprise::Class(class) => {
            return format!("a cast, a type test or an array met a new class, {}", class_name(class));
        }
        Surprise::FirstRun => "this code had never run before",
        Surprise::Branch => "a branch went a way that it had never gone",
        Surprise::Null => "a reference was null for the first time",
        Surprise::Index => "an index was out of bounds",
        Surprise::Exception | Surprise::Blamed(Observed::THROW) => "an exception was thrown here for the first time",
        Surprise::Blamed(Observed::FAILED_HOISTING) => "a check that had been moved in front of this loop failed",
        Surprise::Blamed(Observed::LONG_LOOP) => "this loop ran too long to go without pauses for the collector",
        Surprise::Shortcut | Surprise::Blamed(Observed::FAILED_INTRINSIC) => {
            "the built-in version of a library method met a case that it does not handle"
        }
        Surprise::Blamed(_) => "the code no longer behaves as it did while it was profiled",
    };
    words.to_owned()
}

/// A heading, and the first rows of a table under it.
fn section<T>(
    f: &mut fmt::Formatter<'_>,
    (title, summary): (&str, String),
    (alignments, columns): (&str, &[&str]),
    items: &[T],
    add_row: impl Fn(&mut Table, &T),
) -> fmt::Result {
    if items.is_empty() {
        return writeln!(f, "\n{}: none", span(BOLD, title));
    }
    let mut table = Table::new(2, alignments);
    table.heading(columns);
    for item in items.iter().take(SHOWN_ROWS) {
        add_row(&mut table, item);
    }
    if items.len() > SHOWN_ROWS {
        table.remark(span(FAINT, format!("and {} more, which --json lists", items.len() - SHOWN_ROWS)));
    }
    write!(f, "\n{}: {summary}\n{table}", span(BOLD, title))
}

impl fmt::Display for RunReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = |of: fn(&Boxes) -> u64| self.boxes.iter().map(of).sum::<u64>();
        let summary = format!("{}, {}", grouped(total(|boxes| boxes.count)), size(total(|boxes| boxes.bytes)));
        let columns = (">><<<", &["count", "bytes", "class", "at", "cause"][..]);
        section(f, ("Boxes allocated", summary), columns, &self.boxes, |table, Boxes { kind, count, bytes }| {
            let inside: String = kind.inside.iter().map(|method| format!(", in {method}")).collect();
            let at = kind.at.as_ref().map_or_else(Default::default, |at| span(NOTE, at));
            let cause = plain(kind.cause.clone() + &inside);
            table.row([plain(grouped(*count)), plain(grouped(*bytes)), plain(&kind.class), at, cause]);
        })?;

        let summary = counted(self.call_sites.len() as u64, "site", "sites");
        let columns = ("<<<<", &["state", "at", "call", "receivers"][..]);
        section(f, ("Hot virtual and interface calls", summary), columns, &self.call_sites, |table, site| {
            let receivers = site.receivers.iter().map(|receiver| (&*receiver.class, receiver.calls));
            let receivers = receivers.chain((site.other_calls > 0).then_some(("others", site.other_calls)));
            let share = |(class, calls): (&str, u64)| match calls as f64 * 100.0 / site.profiled_calls as f64 {
                ..1.0 => format!("{class} <1%"),
                percent => format!("{class} {percent:.0}%"),
            };
            let shares = receivers.map(share).collect::<Vec<_>>().join(", ");
            let state = span(if site.receivers.len() > 2 { COSTLY } else { GOOD }, site.state);
            table.row([state, span(NOTE, &site.at), plain(&site.callee), plain(shares)]);
        })?;

        let exits = &self.deoptimizations;
        let (own, others) = exits.split_at(exits.partition_point(|exit| exit.in_program));
        let columns = ("><<<", &["count", "at", "compiled method", "reason"][..]);
        let sections = [("Deoptimizations in the program", own), ("Deoptimizations in the JDK's code", others)];
        for (title, exits) in sections {
            let summary = grouped(exits.iter().map(|exit| exit.count).sum());
            section(f, (title, summary), columns, exits, |table, exit| {
                let count = plain(grouped(exit.count));
                table.row([count, span(NOTE, &exit.at), plain(&exit.compiled_method), plain(&exit.reason)]);
            })?;
        }
        Ok(())
    }
}
