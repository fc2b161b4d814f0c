//! From the optimized graph to x86-64 machine code. Nothing else in the JIT knows the processor.
//!
//! ```text
//! graph --select--> instructions on virtual registers --roots--> --regalloc2--> --encode--> bytes and sites
//! ```
//!
//! An instruction here is what the register allocator sees as one step, and may be a short sequence of the processor's.
//! A guard or a safepoint lists the values that the runtime must find as operands that may be anywhere. The allocator's
//! answer is then the deoptimization record and the stack map, and no code is spent on either.
//!
//! No register survives a call of a method, and there is no frame pointer: a frame is its spill slots.
#![forbid(unsafe_code)]

mod assembler;
mod copies;
mod encode;
mod function;
mod instruction;
mod order;
mod registers;
mod roots;
mod select;

use regalloc2::{Ctx, RegallocOptions};

use self::order::Order;
use super::ir::Graph;
use super::site::MachineCode;
use super::{Refusal, Request};

/// The instruction sets that compiled code uses, all of which came with AVX2 or before it.
pub fn is_supported() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
}

pub struct Backend {
    /// The allocator's memory, which one compilation leaves to the next.
    allocator: Ctx,
    checks: bool,
}

impl Backend {
    /// If it `checks`, the allocator verifies its input.
    pub fn new(checks: bool) -> Backend {
        Backend { allocator: Ctx::default(), checks }
    }

    pub fn emit(&mut self, graph: &Graph, request: Request) -> Result<MachineCode, Refusal> {
        let order = Order::of(graph);
        let mut function = select::select(graph, &order, request)?;
        roots::list_live_references(&mut function);
        let options = RegallocOptions { validate_ssa: self.checks, ..RegallocOptions::default() };
        let allocation = match regalloc2::run_with_ctx(&function, &registers::MACHINE, &options, &mut self.allocator) {
            Ok(allocation) => allocation,
            Err(regalloc2::RegAllocError::TooManyOperands) => return Err(Refusal("too many values are live at once")),
            Err(fault) => panic!("the register allocator refused {request}: {fault}"),
        };
        encode::encode(graph, &order, &function, allocation)
    }
}
