//! What the JIT made of the hot methods: the optimized graph, and machine code with source lines and named registers.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::is_chosen;
use super::variables::Variables;
use crate::jit::{self, Home, Listing};
use crate::report::names::{self, Location};
use crate::report::text::{BOLD, FAINT, NOTE, Table, plain, span};
use crate::report::{Error, Result, Subject};
use crate::runtime::{Body, Method};

/// So many instructions without a position are still shown under the source line before them.
const LONGEST_SPILL: usize = 4;

#[derive(Serialize)]
pub struct CompiledMethods {
    methods: Vec<CompiledMethod>,
}

#[derive(Serialize)]
struct CompiledMethod {
    method: String,
    /// Whether the code takes over from the interpreter in the midst of a loop.
    is_loop_entry: bool,
    bytes: usize,
    inlined: Vec<String>,
    ir: Option<Vec<String>>,
    machine_code: Option<Vec<Instruction>>,
}

#[derive(Serialize)]
struct Instruction {
    offset: usize,
    text: String,
    /// Innermost first.
    at: Vec<Location>,
    source: Option<String>,
    registers: Vec<Register>,
}

#[derive(Serialize)]
struct Register {
    name: String,
    holds: String,
}

struct Annotator<'a> {
    subject: &'a Subject,
    variables: FxHashMap<&'static Body, Variables>,
    /// The lines of each class's source file.
    sources: FxHashMap<String, Vec<String>>,
}

impl CompiledMethods {
    /// Has the JIT keep its work on the chosen methods; if none is named, on all of the program's.
    pub fn watch(classes: Vec<String>, methods: Vec<String>) {
        jit::keep_listings(Box::new(move |method: &'static Method| {
            let class = method.class().name;
            let names_class = !classes.is_empty() || methods.iter().any(|name| name.contains('.'));
            (names_class && !method.is_hidden() || method.is_the_programs())
                && (classes.is_empty() || classes.iter().any(|wanted| names::is_class(class, wanted)))
                && is_chosen(&methods, class, method.name)
        }));
    }

    pub fn collect(subject: &Subject, with_ir: bool, with_machine_code: bool) -> Result<CompiledMethods> {
        let mut listings = jit::take_listings();
        let whole: Vec<_> =
            listings.iter().filter(|listing| listing.at_loop.is_none()).map(|whole| whole.method).collect();
        listings.retain(|listing| listing.at_loop.is_none() || !whole.contains(&listing.method));
        if listings.is_empty() {
            let advice = "no such method ran often enough to be compiled. Check the name, give the program more work, \
                          or compile every method at its first call with --vm-option=-Xcomp";
            return Err(Error::Explained(advice.to_owned()));
        }
        let mut annotator = Annotator { subject, variables: FxHashMap::default(), sources: FxHashMap::default() };
        let describe = |listing: &Listing| {
            let frames = listing.instructions.iter().flat_map(|instruction| instruction.frames.iter().rev().skip(1));
            let inlined: IndexSet<_> =
                frames.filter(|frame| !frame.body.is_hidden).map(|frame| frame.method()).collect();
            let names = annotator.names(listing);
            CompiledMethod {
                method: names::method(listing.method),
                is_loop_entry: listing.at_loop.is_some(),
                bytes: listing.bytes,
                inlined: inlined.into_iter().map(names::method).collect(),
                ir: with_ir.then(|| graph(listing, &names)),
                machine_code: with_machine_code.then(|| annotator.machine_code(listing, &names)),
            }
        };
        Ok(CompiledMethods { methods: listings.iter().map(describe).collect() })
    }
}

/// Adds its name to the line that defines each value.
fn graph(listing: &Listing, names: &FxHashMap<usize, String>) -> Vec<String> {
    let name = |line: &str| names.get(&line.trim_start().strip_prefix('v')?.split_once(':')?.0.parse().ok()?);
    listing.graph.lines().map(|line| name(line).map_or(line.to_owned(), |name| format!("{line}, {name}"))).collect()
}

impl Annotator<'_> {
    /// A value goes by its first name in the outermost method that has one: `z.re` rather than an inlined `this.re`.
    fn names(&mut self, listing: &Listing) -> FxHashMap<usize, String> {
        let mut name = |homes: &[Home]| {
            let mut homes = homes.to_vec();
            homes.sort_by_key(|home| home.depth);
            homes.into_iter().find_map(|Home { frame, slot, .. }| {
                self.variables.entry(frame.body).or_insert_with(|| Variables::of(frame.body)).name(frame.pc, slot)
            })
        };
        listing.homes.iter().filter_map(|(&value, homes)| Some((value, name(homes)?))).collect()
    }

    fn machine_code(&mut self, listing: &Listing, names: &FxHashMap<usize, String>) -> Vec<Instruction> {
        let instructions = listing.instructions.iter().map(|instruction| {
            let frames = instruction.frames.iter().filter(|frame| !frame.body.is_hidden);
            let at: Vec<Location> = frames.copied().map(Location::of).collect();
            let named = instruction.registers.iter().filter_map(|(name, value)| Some((name, names.get(value)?)));
            let named =
                named.map(|(name, holds)| ((name, holds), Register { name: name.clone(), holds: holds.clone() }));
            Instruction {
                offset: instruction.offset,
                text: instruction.text.clone(),
                source: at.first().and_then(|location| self.source_line(location)),
                at,
                registers: named.collect::<IndexMap<_, _>>().into_values().collect(),
            }
        });
        instructions.collect()
    }

    fn source_line(&mut self, location: &Location) -> Option<String> {
        let read = || self.subject.source_text(location).unwrap_or_default().lines().map(str::to_owned).collect();
        let lines = self.sources.entry(location.class.clone()).or_insert_with(read);
        Some(lines.get(usize::from(location.line?).checked_sub(1)?)?.trim().replace('\t', " "))
    }
}

impl fmt::Display for CompiledMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = if self.is_loop_entry { ", entered at a loop" } else { "" };
        writeln!(f, "{}{entry}: {} bytes", span(BOLD, &self.method), self.bytes)?;
        for method in &self.inlined {
            writeln!(f, "  {}", span(FAINT, format!("inlines {method}")))?;
        }
        if let Some(lines) = &self.ir {
            writeln!(f, "\n  {}", span(BOLD, "optimized IR"))?;
            for line in lines {
                writeln!(f, "  {}", plain(line))?;
            }
        }
        let Some(instructions) = &self.machine_code else { return Ok(()) };
        let mut table = Table::new(2, "><<");
        let mut previous = &[][..];
        for (index, Instruction { offset, text, at, source, registers }) in instructions.iter().enumerate() {
            if !previous.is_empty()
                && instructions[index..].iter().take(LONGEST_SPILL + 1).all(|next| next.at.is_empty())
            {
                table.remark(span(FAINT, "; no source line"));
                previous = &[];
            }
            if !at.is_empty() && at != previous {
                let places: Vec<String> = at.iter().map(ToString::to_string).collect();
                let remark = format!("; {}  {}", places.join(" < "), source.as_deref().unwrap_or_default());
                table.remark(span(FAINT, remark.trim_end()));
                previous = at;
            }
            let registers: Vec<_> =
                registers.iter().map(|Register { name, holds }| format!("{name} = {holds}")).collect();
            table.row([span(FAINT, format!("{offset:6x}")), plain(text), span(NOTE, registers.join(", "))]);
        }
        write!(f, "\n  {}\n{table}", span(BOLD, "machine code"))
    }
}

impl fmt::Display for CompiledMethods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.methods.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}
