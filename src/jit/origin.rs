//! What we need to know about each machine instruction, packed into the one number that Cranelift carries along.

use cranelift_codegen::ir::SourceLoc;
use cranelift_entity::EntityRef;

use super::ir::Position;
use crate::platform::liveness::Call;

#[derive(Default)]
pub struct Origin {
    pub position: Option<Position>,
    /// For a call instruction.
    pub call: Call,
}

impl From<Origin> for SourceLoc {
    fn from(Origin { position, call }: Origin) -> SourceLoc {
        let position = position.map_or(0, |position| position.as_u32() + 1);
        SourceLoc::new(position << 4 | u32::from(call.preserves) << 3 | u32::from(call.arguments))
    }
}

impl From<SourceLoc> for Origin {
    fn from(location: SourceLoc) -> Origin {
        let bits = if location.is_default() { 0 } else { location.bits() as usize };
        let call = Call { arguments: bits as u8 & 7, preserves: bits & 8 != 0 };
        Origin { position: (bits >> 4).checked_sub(1).map(Position::new), call }
    }
}
