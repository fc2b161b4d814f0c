//! Makes a failing program small. Starting javac costs more than compiling, so each step tries many variants at once.

use std::cmp::Reverse;

use crate::batch::Batch;
use crate::source::{Place, Source};

const VARIANTS: usize = 24;

/// `fail` tells for each of some programs whether it still shows the fault.
pub fn reduce(mut program: Source, mut fail: impl FnMut(&[Source]) -> Vec<bool>) -> Source {
    // Places that were needed, by their text, which is all that stays the same from step to step.
    let mut needed: Vec<String> = Vec::new();
    loop {
        let text = |place: &Place| program.text[place.whole.clone()].to_owned();
        let mut places = program.places();
        let java = program.java();
        places.retain(|place| !needed.contains(&text(place)));
        places.sort_by_key(|place| Reverse(place.whole.len()));
        let variants = places.into_iter().map(|place| (program.simplified(std::slice::from_ref(&place)), place));
        let (variants, places): (Vec<Source>, Vec<Place>) =
            variants.filter(|(variant, _)| variant.java() != java).take(VARIANTS).unzip();
        if places.is_empty() {
            return program;
        }
        let (spare, kept): (Vec<_>, Vec<_>) = places.into_iter().zip(fail(&variants)).partition(|tried| tried.1);
        needed.extend(kept.iter().map(|tried| text(&tried.0)));

        // What can go alone may not be able to go together.
        let spare: Vec<Place> = spare.into_iter().map(|tried| tried.0).collect();
        let together: Vec<Source> = (1..=spare.len()).map(|count| program.simplified(&spare[..count])).collect();
        if !together.is_empty() {
            program = together[fail(&together).iter().rposition(|&fails| fails).unwrap_or(0)].clone();
        }
    }
}

pub fn fail_in(mode: &str, programs: &[Source]) -> Vec<bool> {
    match Batch::compile(programs) {
        Ok(batch) => batch.faults(mode).iter().map(Option::is_some).collect(),
        Err(error) => panic!("{error}"),
    }
}
