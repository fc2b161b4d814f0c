//! Intrinsics that work on memory as bytes: `Unsafe`, and the library's loops over strings and arrays.

use super::Builder;
use crate::code::{BinaryOp, Condition};
use crate::jit::ir::{Access, Area, Atomic, Op, Test, Value};
use crate::jit::routines;
use crate::layout::{Kind, Scalar};
use crate::runtime::{Bulk, FIRST_COOKIE, Observed, RawOperation, Thread};

impl Builder {
    /// `args` are a base, which may be null, an offset and the operands.
    pub(super) fn raw_memory(&mut self, operation: RawOperation, scalar: Scalar, args: &[Value]) -> Option<Vec<Value>> {
        let (base, offset) = (args[0], args[1]);
        if scalar == Scalar::Ref {
            self.expect_plain_reference(base, offset)?;
        }
        let is_object = self.is_non_null(base);
        let is_in_heap = scalar == Scalar::Ref
            || self.graph.outcome(is_object) == Some(true)
            || self.graph.integer(offset).is_some_and(|offset| offset < FIRST_COOKIE);
        let access = |this: &mut Builder| this.raw_access(operation, scalar, args);
        Some(if is_in_heap { access(self) } else { self.minding_faults(access) })
    }

    /// An access that faults has no effect, so the interpreter can make it again, and throw.
    fn minding_faults<T>(&mut self, access: impl FnOnce(&mut Builder) -> T) -> T {
        const HAS_FAULTED: Access =
            Access { scalar: Scalar::Boolean, offset: Thread::HAS_FAULTED_OFFSET as i32, area: Area::Any };

        let state = self.state_before(Observed::FAULT);
        let result = access(self);
        let mut cursor = self.cursor();
        let thread = cursor.add(Op::Thread, Kind::Long, &[]);
        let has_faulted = cursor.load(HAS_FAULTED, &[thread]);
        let has_faulted = cursor.is_nonzero(has_faulted);
        cursor.guard(!has_faulted, state);
        result
    }

    fn raw_access(&mut self, operation: RawOperation, scalar: Scalar, args: &[Value]) -> Vec<Value> {
        let address = &args[..2];
        let access = Access { scalar, offset: 0, area: Area::Any };
        let mut atomic = |atomic| self.effect(Op::Atomic(atomic, scalar), scalar.kind(), args);
        let result = match operation {
            RawOperation::CompareAndExchange => atomic(Atomic::CompareAndExchange),
            RawOperation::Add => atomic(Atomic::Add),
            RawOperation::Exchange => atomic(Atomic::Exchange),
            RawOperation::CompareAndSet => {
                let found = atomic(Atomic::CompareAndExchange);
                let succeeded = self.cursor().compare(Condition::Equal, found, args[2]);
                self.cursor().truth(succeeded)
            }
            RawOperation::Get => self.cursor().load(access, address),
            RawOperation::Put { is_volatile } => {
                self.store(access, address, args[2]);
                is_volatile.then(|| self.effect(Op::Fence { full: true }, Kind::Int, &[]));
                return Vec::new();
            }
        };
        vec![result]
    }

    /// Flat fields and arrays of values are left to the natives, which box and unbox.
    fn expect_plain_reference(&mut self, object: Value, offset: Value) -> Option<()> {
        self.expect_objects(&[object])?;
        let first_cookie = self.cursor().long(FIRST_COOKIE);
        let is_offset = self.cursor().test(Test::Below, offset, first_cookie);
        match self.bound(object).filter(|class| !class.is_array() && class.superclass.is_some()) {
            Some(_) => self.expect(&[is_offset]),
            None => {
                let holds_values = self.holds_values(object);
                self.expect(&[is_offset, !holds_values])
            }
        }
    }

    pub(super) fn fill_bytes(&mut self, args: &[Value]) -> Option<()> {
        let (array, byte) = (args[0], args[args.len() - 1]);
        self.expect_objects(&[array])?;
        let (start, end) =
            if args.len() == 2 { (self.cursor().int(0), self.length(array)) } else { (args[1], args[2]) };
        let count = self.cursor().binary(BinaryOp::Sub, end, start);
        self.expect_range(array, start, count)?;
        self.effect(routines::fill(), Kind::Int, &[array, start, count, byte]);
        Some(())
    }

    pub(super) fn bulk(&mut self, routine: Bulk, args: &[Value]) -> Option<Value> {
        match routine {
            Bulk::EqualBytes => self.expect_objects(args)?,
            Bulk::CountPositives | Bulk::HashBytes => self.expect_range(args[0], args[1], args[2])?,
            Bulk::IndexOfByte => {
                let count = self.cursor().binary(BinaryOp::Sub, args[3], args[2]);
                self.expect_range(args[0], args[2], count)?;
            }
            // Its callers answer for the bounds, as with `Unsafe`.
            Bulk::Mismatch => {
                return Some(
                    self.minding_faults(|this| this.cursor().append(routines::call(routine), Kind::Int, args)),
                );
            }
        }
        Some(self.cursor().append(routines::call(routine), Kind::Int, args))
    }
}
