//! Damages class files. A mutant follows from its number alone.

use byval::classfile::ClassFile;
use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

const MAJOR_VERSION: usize = 7;

#[derive(Clone, Copy, Debug)]
pub enum Aim {
    /// Any byte, count or length of the file.
    Parser,
    /// The code of one method.
    Verifier,
}

pub fn mutate(original: &[u8], aim: Aim, number: u64) -> Vec<u8> {
    let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, blake3::hash(&number.to_le_bytes()).as_bytes());
    let class = ClassFile::parse(original).unwrap();
    let methods: Vec<&[u8]> = class.methods.iter().filter_map(|method| Some(method.code.as_ref()?.bytecode)).collect();
    let part = match aim {
        Aim::Verifier if !methods.is_empty() => methods[random.random_range(0..methods.len())],
        _ => original,
    };
    let mut damaged = part.to_vec();
    for _ in 0..random.random_range(1..=2) {
        match aim {
            Aim::Parser if random.random_bool(0.3) => reshape(&mut damaged, random),
            _ => overwrite(&mut damaged, random),
        }
    }
    let start = original.element_offset(&part[0]).unwrap();
    let mut bytes = [&original[..start], &damaged, &original[start + part.len()..]].concat();
    // Version 49 has no stack maps to contradict the damage, and version 50 may do without them.
    if random.random_bool(0.4) {
        bytes[MAJOR_VERSION] = random.random_range(49..=50);
    }
    bytes
}

/// Keeps the length.
fn overwrite(bytes: &mut [u8], random: &mut impl Rng) {
    let [at, from] = [(); 2].map(|()| random.random_range(0..bytes.len()));
    match random.random_range(0..5) {
        0 => bytes[at] = random.random(),
        1 => bytes[at] ^= 1 << random.random_range(0..8),
        2 => bytes[at] = bytes[at].wrapping_add_signed(random.random_range(-3..=3)),
        3 => bytes.swap(at, from),
        _ => bytes.copy_within(from..from + random.random_range(1..=4).min(bytes.len() - at.max(from)), at),
    }
}

/// Drops or repeats a run of bytes, or puts an extreme count in its place.
fn reshape(bytes: &mut Vec<u8>, random: &mut impl Rng) {
    let at = random.random_range(0..bytes.len() - 16);
    let run = at..at + (1 << random.random_range(0..5));
    let replacement = match random.random_range(0..4) {
        0 => Vec::new(),
        1 => bytes[run.clone()].repeat(2),
        2 => vec![0; run.len()],
        _ => vec![0xff; run.len()],
    };
    bytes.splice(run, replacement);
}
