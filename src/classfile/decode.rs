//! Decodes one bytecode instruction, hiding the differences between short, ordinary and `wide` forms.

use super::error::require;
use super::opcode::Format;
use super::reader::Reader;
use super::{FormatError, Opcode};

/// A decoded instruction.
#[derive(Clone, Copy, Debug)]
pub struct Bytecode<'a> {
    pub pc: u32,
    /// Where the following instruction starts.
    pub next: u32,
    /// Never `wide`: that prefix only widens the operand.
    pub opcode: Opcode,
    pub operand: Operand<'a>,
}

/// What an instruction works on. Branch targets are absolute, and not yet known to lie in the code.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    None,
    Number(i32),
    Local(u16),
    Increment {
        local: u16,
        amount: i16,
    },
    Pool(u16),
    /// A pool index, with the argument words of `invokeinterface` or the dimensions of `multianewarray`.
    Counted {
        index: u16,
        count: u8,
    },
    /// The descriptor of the array that `newarray` makes.
    Array(&'static str),
    Target(u32),
    Switch(Switch<'a>),
}

/// The cases of a `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug)]
pub struct Switch<'a> {
    pub default: u32,
    pc: u32,
    /// The first key of a `tableswitch`. Without it, keys and offsets alternate in `words`.
    low: Option<i32>,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Each key and its target.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + use<'a> {
        let stride = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(stride).enumerate().map(move |(position, case)| {
            let key = self.low.map_or(i32::from_be_bytes(case[0]), |low| low + position as i32);
            (key, self.pc.wrapping_add(u32::from_be_bytes(case[stride - 1])))
        })
    }

    /// The target of each case, and the default.
    pub fn targets(self) -> impl Iterator<Item = u32> + use<'a> {
        self.cases().map(|(_, target)| target).chain([self.default])
    }

    fn decode(reader: &mut Reader<'a>, pc: u32, format: Format) -> Result<Self, FormatError> {
        reader.take((!pc & 3) as usize)?;
        let default = pc.wrapping_add(reader.u32()?);
        let (low, words) = if format == Format::Table {
            let low = reader.u32()? as i32;
            let high = reader.u32()? as i32;
            require!(low <= high, "The low key of a tableswitch is above its high key");
            (Some(low), high.abs_diff(low) as usize + 1)
        } else {
            (None, 2 * reader.u32()? as usize)
        };
        Ok(Switch { default, pc, low, words: reader.take(4 * words)?.as_chunks().0 })
    }
}

impl<'a> Bytecode<'a> {
    /// Decodes the instruction that starts at `pc`.
    #[inline(always)]
    pub fn decode(code: &'a [u8], pc: u32) -> Result<Self, FormatError> {
        let mut reader = Reader::new(code.get(pc as usize..).unwrap_or_default());
        let mut opcode = read_opcode(&mut reader)?;
        let operand = match opcode.format() {
            Format::None => Operand::None,
            Format::Number(number) => Operand::Number(number.into()),
            Format::Byte => Operand::Number((reader.u8()? as i8).into()),
            Format::Short => Operand::Number((reader.u16()? as i16).into()),
            Format::Local => Operand::Local(reader.u8()?.into()),
            Format::FixedLocal(local) => Operand::Local(local.into()),
            Format::Increment => Operand::Increment { local: reader.u8()?.into(), amount: (reader.u8()? as i8).into() },
            Format::NarrowPool => Operand::Pool(reader.u8()?.into()),
            Format::Pool => Operand::Pool(reader.u16()?),
            Format::Dimensions => Operand::Counted { index: reader.u16()?, count: reader.u8()? },
            Format::Interface => {
                let operand = Operand::Counted { index: reader.u16()?, count: reader.u8()? };
                require!(reader.u8()? == 0, "The last byte of invokeinterface is not zero");
                operand
            }
            Format::Dynamic => {
                let index = reader.u16()?;
                require!(reader.u16()? == 0, "The last two bytes of invokedynamic are not zero");
                Operand::Pool(index)
            }
            Format::ElementType => {
                let number = usize::from(reader.u8()?);
                require!((4..12).contains(&number), "Illegal primitive array type {number}");
                Operand::Array(["[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"][number - 4])
            }
            Format::Branch => Operand::Target(pc.wrapping_add_signed((reader.u16()? as i16).into())),
            Format::WideBranch => Operand::Target(pc.wrapping_add(reader.u32()?)),
            format @ (Format::Table | Format::Lookup) => Operand::Switch(Switch::decode(&mut reader, pc, format)?),
            Format::Wide => {
                opcode = read_opcode(&mut reader)?;
                require!(matches!(opcode.format(), Format::Local | Format::Increment), "Bad wide instruction");
                match (opcode, reader.u16()?) {
                    (Opcode::Iinc, local) => Operand::Increment { local, amount: reader.u16()? as i16 },
                    (_, local) => Operand::Local(local),
                }
            }
        };
        Ok(Bytecode { pc, next: (code.len() - reader.rest().len()) as u32, opcode, operand })
    }

    /// Where the instruction may jump.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = u32> + use<'a> {
        let (target, switch) = match self.operand {
            Operand::Target(target) => (Some(target), None),
            Operand::Switch(switch) => (None, Some(switch)),
            _ => (None, None),
        };
        target.into_iter().chain(switch.into_iter().flat_map(Switch::targets))
    }
}

#[inline]
fn read_opcode(reader: &mut Reader) -> Result<Opcode, FormatError> {
    let byte = reader.u8()?;
    Opcode::from_byte(byte).ok_or_else(|| FormatError::malformed(format_args!("Bad instruction {byte:#04x}")))
}
