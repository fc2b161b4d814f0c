//! Expands a `StackMapTable`, whose frames are stored as differences.

use crate::classfile::Reader;
use crate::code::VerifyError;
use crate::code::error::{Result, ensure, reject};
use crate::code::flow::{Budget, Frame, Rules, Type};

/// The frames that a method declares, by ascending offset.
pub struct StackMap<'a>(Vec<(u32, Frame<'a>)>);

impl<'a> StackMap<'a> {
    /// `starts` says at which offsets an instruction begins.
    pub fn read(rules: &Rules<'a, '_>, initial: &Frame<'a>, starts: &[bool], budget: &mut Budget) -> Result<Self> {
        let mut frames: Vec<(u32, Frame)> = Vec::new();
        let Some(body) = rules.code.attributes.find(&rules.class.pool, "StackMapTable") else {
            return Ok(StackMap(frames));
        };
        let mut decoder = Decoder { rules, starts, reader: Reader::new(body) };
        for _ in 0..decoder.reader.u16()? {
            let (first_pc, previous) = frames.last().map_or((0, initial), |(pc, frame)| (pc + 1, frame));
            let (delta, frame) = decoder.frame(previous).map_err(VerifyError::in_table)?;
            let pc = first_pc + u32::from(delta);
            ensure!(starts.get(pc as usize) == Some(&true), "Stack map frame at the bad offset {pc}");
            budget.keep(frame.size())?;
            frames.push((pc, frame));
        }
        decoder.reader.finish("StackMapTable").map_err(|error| VerifyError::from(error).in_table())?;
        Ok(StackMap(frames))
    }

    /// The frame that is declared at exactly this offset.
    pub fn at(&self, pc: u32) -> Option<&Frame<'a>> {
        let index = self.0.binary_search_by_key(&pc, |(pc, _)| *pc).ok()?;
        let (_, frame) = &self.0[index];
        Some(frame)
    }
}

struct Decoder<'a, 'r, 'h> {
    rules: &'r Rules<'a, 'h>,
    starts: &'r [bool],
    reader: Reader<'a>,
}

impl<'a> Decoder<'a, '_, '_> {
    /// The next frame, and its distance from the previous one.
    fn frame(&mut self, previous: &Frame<'a>) -> Result<(u16, Frame<'a>)> {
        let tag = self.reader.u8()?;
        let delta = match tag {
            0..=127 => u16::from(tag % 64),
            128..=246 => reject!("Stack map frame of the reserved type {tag}"),
            _ => self.reader.u16()?,
        };
        let mut frame = Frame { locals: previous.locals.clone(), ..Frame::empty() };
        match tag {
            // The same locals, and one operand.
            64..=127 | 247 => frame.stack.push(self.entry()?),
            // Up to three locals fewer.
            248..=250 => {
                for _ in tag..251 {
                    ensure!(frame.locals.pop().is_some(), "Stack map frame drops more locals than there are");
                    frame.locals.pop_if(|first_half| first_half.words() == 2);
                }
            }
            // Up to three locals more.
            252..=254 => self.append_locals(&mut frame, (tag - 251).into())?,
            // Everything spelled out.
            255 => {
                frame.locals.clear();
                let locals = self.reader.u16()?;
                self.append_locals(&mut frame, locals)?;
                frame.stack = (0..self.reader.u16()?).map(|_| self.entry()).collect::<Result<_>>()?;
            }
            _ => {}
        }
        ensure!(frame.locals.len() <= self.rules.code.max_locals.into(), "Stack map frame with too many locals");
        self.rules.check_depth(&frame)?;
        frame.awaits_super = frame.locals.contains(&Type::UninitializedThis);
        Ok((delta, frame))
    }

    fn append_locals(&mut self, frame: &mut Frame<'a>, count: u16) -> Result<()> {
        for _ in 0..count {
            let local = self.entry()?;
            frame.set_local(frame.locals.len(), local);
        }
        Ok(())
    }

    fn entry(&mut self) -> Result<Type<'a>> {
        Ok(match self.reader.u8()? {
            0 => Type::Top,
            1 => Type::Int,
            2 => Type::Float,
            3 => Type::Double,
            4 => Type::Long,
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => Type::Reference(self.rules.class.pool.class_name(self.reader.u16()?)?),
            8 => {
                let pc = self.reader.u16()?;
                ensure!(self.starts.get(usize::from(pc)) == Some(&true), "Expected a new instruction at offset {pc}");
                self.rules.class_made_at(pc)?;
                Type::Uninitialized(pc)
            }
            tag => reject!("Stack map entry of the unknown type {tag}"),
        })
    }
}
