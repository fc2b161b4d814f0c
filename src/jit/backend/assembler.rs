//! Bytes, labels and jumps. `iced-x86` encodes each instruction; jumps get their shortest form once all is in place.

use std::ops::Not;

use iced_x86::{Encoder, Instruction};

use crate::platform::executable::PATCH_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// A test of the flags, by its number in the processor's opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(u8);

impl Condition {
    pub const OVERFLOW: Condition = Condition(0);
    pub const BELOW: Condition = Condition(2);
    pub const EQUAL: Condition = Condition(4);
    pub const ABOVE: Condition = Condition(7);
    pub const UNORDERED: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER: Condition = Condition(15);

    /// The member for this condition of a family of opcodes, whose members stand `stride` apart in the encoder's list.
    pub fn opcode(self, on_overflow: iced_x86::Code, stride: usize) -> iced_x86::Code {
        (on_overflow as usize + usize::from(self.0) * stride).try_into().expect("a family has all sixteen")
    }
}

impl Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

/// What takes a number of bytes that depends on where things end up.
#[derive(Clone, Copy)]
enum Gap {
    Jump {
        when: Option<Condition>,
        to: Label,
        is_long: bool,
    },
    /// Up to a multiple of `boundary`, unless that takes more than `most`.
    Padding {
        boundary: usize,
        most: usize,
    },
}

/// A point in the code, before the gaps have their sizes.
#[derive(Clone, Copy, Default)]
struct Point {
    bytes: usize,
    gaps: usize,
}

/// Four bytes that are to hold the distance from one label to another.
struct Distance {
    at: Point,
    from: Label,
    to: Label,
}

pub struct Assembler {
    encoder: Encoder,
    length: usize,
    /// Each after so many bytes.
    gaps: Vec<(usize, Gap)>,
    labels: Vec<Point>,
    distances: Vec<Distance>,
}

/// Finished code.
pub struct Assembled {
    pub bytes: Vec<u8>,
    offsets: Vec<u32>,
}

impl Assembled {
    pub fn offset(&self, label: Label) -> u32 {
        self.offsets[label.0 as usize]
    }
}

impl Assembler {
    /// The first `label_count` labels exist already.
    pub fn new(label_count: u32) -> Assembler {
        let labels = vec![Point::default(); label_count as usize];
        Assembler { encoder: Encoder::new(64), length: 0, gaps: Vec::new(), labels, distances: Vec::new() }
    }

    fn point(&self) -> Point {
        Point { bytes: self.length, gaps: self.gaps.len() }
    }

    /// A new label, which is here unless it is bound elsewhere later.
    pub fn label(&mut self) -> Label {
        self.labels.push(self.point());
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.point();
    }

    /// `constant` is the label that a memory operand relative to `rip` means.
    pub fn instruction(&mut self, instruction: &Instruction, constant: Option<Label>) {
        let start = self.point();
        self.length += self.encoder.encode(instruction, 0).unwrap_or_else(|error| panic!("{instruction}: {error}"));
        if let Some(to) = constant {
            let at = Point { bytes: start.bytes + self.encoder.get_constant_offsets().displacement_offset(), ..start };
            let from = self.label();
            self.distances.push(Distance { at, from, to });
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.encoder.write_u8(byte);
        }
        self.length += bytes.len();
    }

    /// An entry of a table of distances.
    pub fn distance(&mut self, from: Label, to: Label) {
        self.distances.push(Distance { at: self.point(), from, to });
        self.bytes(&[0; 4]);
    }

    pub fn jump(&mut self, when: Option<Condition>, to: Label) {
        self.gaps.push((self.length, Gap::Jump { when, to, is_long: false }));
    }

    /// One instruction that does nothing, and is as long as a jump.
    pub fn room_for_patch(&mut self) {
        self.bytes(NOPS[PATCH_SIZE - 1]);
    }

    pub fn align(&mut self, boundary: usize, most: usize) {
        self.gaps.push((self.length, Gap::Padding { boundary, most }));
    }

    pub fn finish(mut self) -> Assembled {
        let shifts = self.size_gaps();
        let offset = |point: Point| point.bytes + shifts[point.gaps];
        let offsets: Vec<u32> = self.labels.iter().map(|&point| offset(point) as u32).collect();
        let between = |from: usize, to: Label| offsets[to.0 as usize] as i32 - from as i32;

        let fixed = self.encoder.take_buffer();
        let mut bytes = Vec::with_capacity(offset(self.point()));
        let mut copied = 0;
        for (index, &(at, gap)) in self.gaps.iter().enumerate() {
            bytes.extend_from_slice(&fixed[copied..at]);
            copied = at;
            let end = at + shifts[index + 1];
            match gap {
                Gap::Jump { when, to, is_long: false } => {
                    bytes.extend([when.map_or(0xeb, |when| 0x70 + when.0), between(end, to) as u8]);
                }
                Gap::Jump { when, to, is_long: true } => {
                    match when {
                        Some(when) => bytes.extend([0x0f, 0x80 + when.0]),
                        None => bytes.push(0xe9),
                    }
                    bytes.extend(between(end, to).to_le_bytes());
                }
                Gap::Padding { .. } => {
                    while bytes.len() < end {
                        bytes.extend(NOPS[(end - bytes.len()).min(NOPS.len()) - 1]);
                    }
                }
            }
            debug_assert_eq!(bytes.len(), end);
        }
        bytes.extend_from_slice(&fixed[copied..]);
        for &Distance { at, from, to } in &self.distances {
            let distance = between(offsets[from.0 as usize] as usize, to);
            bytes[offset(at)..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        Assembled { bytes, offsets }
    }

    /// Returns the bytes that the first so many gaps take. Jumps only ever grow, so this ends.
    fn size_gaps(&mut self) -> Vec<usize> {
        let mut shifts = vec![0; self.gaps.len() + 1];
        loop {
            for (index, &(at, gap)) in self.gaps.iter().enumerate() {
                let start = at + shifts[index];
                let size = match gap {
                    Gap::Jump { is_long: false, .. } => 2,
                    Gap::Jump { when, .. } => 5 + usize::from(when.is_some()),
                    Gap::Padding { boundary, most } => {
                        Some(start.next_multiple_of(boundary) - start).filter(|&size| size <= most).unwrap_or(0)
                    }
                };
                shifts[index + 1] = shifts[index] + size;
            }
            let mut has_grown = false;
            for (index, (at, gap)) in self.gaps.iter_mut().enumerate() {
                if let Gap::Jump { to, is_long: is_long @ false, .. } = gap {
                    let target = self.labels[to.0 as usize];
                    let distance = (target.bytes + shifts[target.gaps]) as isize - (*at + shifts[index + 1]) as isize;
                    *is_long = i8::try_from(distance).is_err();
                    has_grown |= *is_long;
                }
            }
            if !has_grown {
                return shifts;
            }
        }
    }
}

/// The instructions that do nothing, by length.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

#[cfg(test)]
mod tests {
    use iced_x86::{Code, Decoder};

    use super::*;

    #[test]
    fn a_jump_is_short_exactly_while_it_reaches() {
        for (filler, size) in [(127, 2), (128, 6)] {
            let mut assembler = Assembler::new(1);
            assembler.jump(Some(Condition::LESS), Label(0));
            assembler.bytes(&vec![0x90; filler]);
            assembler.bind(Label(0));
            let jump = Decoder::new(64, &assembler.finish().bytes, 0).decode();
            assert_eq!((jump.len(), jump.near_branch_target() as usize), (size, size + filler));
        }
    }

    #[test]
    fn families_of_opcodes_follow_the_conditions() {
        assert_eq!(Condition::GREATER.opcode(Code::Seto_rm8, 1), Code::Setg_rm8);
        assert_eq!((!Condition::BELOW).opcode(Code::Cmovo_r64_rm64, 3), Code::Cmovae_r64_rm64);
    }
}
