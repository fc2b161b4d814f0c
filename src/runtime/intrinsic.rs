//! The one table of library methods whose meaning the VM knows, so that the JIT need not call them.

use super::shared::leak;
use super::{Method, Native, Slots};
use crate::code::{BinaryOp, UnaryOp};
use crate::layout::{Kind, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Unary(UnaryOp, Kind),
    Binary(BinaryOp, Kind),
}

impl Method {
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        use Intrinsic::*;

        if !self.class().loader.is_boot() || self.info().is_none() {
            return None;
        }
        let class = self.class().name.strip_prefix("java/lang/")?;
        let kind = self.parsed_descriptor().parameters.first().map(|&first| Scalar::from(first).kind())?;
        Some(match (class, self.name) {
            ("Math" | "StrictMath", "sqrt") => Unary(UnaryOp::Sqrt, kind),
            ("Float", "floatToRawIntBits" | "intBitsToFloat")
            | ("Double", "doubleToRawLongBits" | "longBitsToDouble") => Unary(UnaryOp::Reinterpret, kind),
            _ => return None,
        })
    }
}

impl Intrinsic {
    /// Code for the interpreter, where the method is native.
    pub(super) fn native(self) -> Option<Native> {
        let Intrinsic::Unary(op, kind) = self else { return None };
        Some(leak(move |_, arguments: &Slots| Ok(op.apply(kind, arguments[0].get()))))
    }
}
