//! The processor's registers, as the allocator and the encoder name them.

use std::sync::LazyLock;

use iced_x86::Register;
use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

use crate::layout::Kind;
use crate::platform::calls;

pub const RAX: PReg = integer(0);
pub const RCX: PReg = integer(1);
pub const RDX: PReg = integer(2);
/// Always holds the current thread.
pub const THREAD: Register = Register::R15;
/// Where C takes its integer arguments.
pub const C_ARGUMENTS: [PReg; 6] = [integer(7), integer(6), integer(2), integer(1), integer(8), integer(9)];
/// Where a method is passed to its own code.
pub const METHOD: PReg = integer(calls::METHOD_REGISTER);

const KEPT_BY_C: [u8; 5] = [3, 5, 12, 13, 14];
const LOST_IN_C: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];

pub const fn integer(number: u8) -> PReg {
    PReg::new(number as usize, RegClass::Int)
}

pub const fn float(number: u8) -> PReg {
    PReg::new(number as usize, RegClass::Float)
}

/// What a call of a C function overwrites.
pub fn lost_in_c() -> PRegSet {
    LOST_IN_C.into_iter().map(integer).chain((0..16).map(float)).collect()
}

pub fn all() -> PRegSet {
    lost_in_c() | KEPT_BY_C.into_iter().map(integer).collect()
}

pub static MACHINE: LazyLock<MachineEnv> = LazyLock::new(|| MachineEnv {
    preferred_regs_by_class: [
        LOST_IN_C.into_iter().map(integer).collect(),
        (0..16).map(float).collect(),
        PRegSet::empty(),
    ],
    non_preferred_regs_by_class: [KEPT_BY_C.into_iter().map(integer).collect(), PRegSet::empty(), PRegSet::empty()],
    scratch_by_class: [None; 3],
    fixed_stack_slots: Vec::new(),
});

/// How much of a register an instruction uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Short,
    Int,
    Long,
    /// Any part of a vector register.
    Xmm,
}

impl Size {
    pub fn of(kind: Kind) -> Size {
        match kind {
            Kind::Int => Size::Int,
            Kind::Long | Kind::Ref => Size::Long,
            Kind::Float | Kind::Double => Size::Xmm,
        }
    }

    /// One of two things, for 32 and for 64 bits.
    pub fn pick<T: Copy>(self, [int, long]: [T; 2]) -> T {
        if self == Size::Long { long } else { int }
    }

    pub fn name(self, register: PReg) -> Register {
        let number = register.hw_enc() as u32;
        match self {
            // The encoder lists `ah` to `bh` after the first four.
            Size::Byte => Register::AL + number + if number < 4 { 0_u32 } else { 4 },
            Size::Short => Register::AX + number,
            Size::Int => Register::EAX + number,
            Size::Long => Register::RAX + number,
            Size::Xmm => Register::XMM0 + number,
        }
    }
}
