//! Subroutines (`jsr` and `ret`), which are inlined: each chain of calls gets its own copy of the code.
//!
//! A return address then has a single possible target, so `ret` is a plain jump. That holds however code is shared out
//! among the copies; sharing it well only keeps their number small.

use super::Budget;
use crate::classfile::{Bytecode, Code, Opcode, Operand};
use crate::code::error::{Result, ensure};

/// One copy of the code: the method's own, or that for one chain of `jsr` instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(pub u16);

impl Context {
    pub const METHOD: Context = Context(0);
}

#[derive(Clone, Copy, PartialEq)]
struct Activation {
    caller: Context,
    return_pc: u32,
    /// An index into `bodies`.
    body: usize,
}

/// The instructions that can be reached from `entry` without entering a subroutine.
struct Body {
    entry: u32,
    contains: Vec<bool>,
}

/// Empty until the first `jsr`.
#[derive(Default)]
pub struct Subroutines {
    contexts: Vec<Activation>,
    bodies: Vec<Body>,
}

impl Subroutines {
    /// The context that a `jsr` to `entry` enters.
    pub fn enter(
        &mut self,
        code: &Code,
        caller: Context,
        entry: u32,
        return_pc: u32,
        budget: &mut Budget,
    ) -> Result<Context> {
        if self.contexts.is_empty() {
            self.bodies.push(Body::explore(code, 0, budget)?);
            self.contexts.push(Activation { caller, return_pc: 0, body: 0 });
        }
        let body = self.bodies.iter().position(|body| body.entry == entry).unwrap_or(self.bodies.len());
        if body == self.bodies.len() {
            self.bodies.push(Body::explore(code, entry, budget)?);
        }
        ensure!(
            self.chain(caller).all(|context| self.activation(context).body != body),
            "Recursive call to a subroutine"
        );
        budget.work(self.contexts.len())?;
        let activation = Activation { caller, return_pc, body };
        let index = self.contexts.iter().position(|&known| known == activation).unwrap_or(self.contexts.len());
        if index == self.contexts.len() {
            ensure!(index <= u16::MAX.into(), "Too many nested subroutine calls");
            self.contexts.push(activation);
        }
        Ok(Context(index as u16))
    }

    /// Where `ret` continues.
    pub fn leave(&self, context: Context) -> (Context, u32) {
        debug_assert_ne!(context, Context::METHOD, "only `jsr` makes a return address");
        let Activation { caller, return_pc, .. } = self.activation(context);
        (caller, return_pc)
    }

    /// The context in which a jump to `pc` continues: a `break` or an exception may leave subroutines without `ret`.
    #[inline]
    pub fn owner(&self, from: Context, pc: u32) -> Context {
        if from == Context::METHOD {
            return from;
        }
        let contains =
            |&context: &Context| self.bodies[self.activation(context).body].contains.get(pc as usize) == Some(&true);
        self.chain(from).filter(contains).last().unwrap_or(from)
    }

    fn activation(&self, context: Context) -> Activation {
        self.contexts[usize::from(context.0)]
    }

    /// A context and its callers, out to the method's own.
    fn chain(&self, innermost: Context) -> impl Iterator<Item = Context> {
        std::iter::successors(Some(innermost), |&context| {
            (context != Context::METHOD).then(|| self.activation(context).caller)
        })
    }
}

impl Body {
    fn explore(code: &Code, entry: u32, budget: &mut Budget) -> Result<Body> {
        use Opcode::*;
        budget.keep(code.bytecode.len() / 16)?;
        let mut contains = vec![false; code.bytecode.len()];
        let mut pending = vec![entry];
        while let Some(pc) = pending.pop() {
            let Some(seen @ false) = contains.get_mut(pc as usize) else { continue };
            *seen = true;
            budget.work(1 + code.handlers.len())?;
            let bytecode = Bytecode::decode(code.bytecode, pc)?;
            if !matches!(bytecode.opcode, Jsr | JsrW) {
                pending.extend(bytecode.targets());
            }
            let stops =
                matches!(bytecode.opcode, Goto | GotoW | Ret | Athrow) || (Ireturn..=Return).contains(&bytecode.opcode);
            if !stops && !matches!(bytecode.operand, Operand::Switch(_)) {
                pending.push(bytecode.next);
            }
            for handler in &code.handlers {
                if handler.covers(pc) && contains.get(usize::from(handler.target)) == Some(&false) {
                    pending.push(handler.target.into());
                }
            }
        }
        Ok(Body { entry, contains })
    }
}
