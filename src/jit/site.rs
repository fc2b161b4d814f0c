//! Machine code, and what the back end tells the runtime about it: where it calls out, what it holds there, and how the
//! interpreter can take over from it.

use std::sync::Arc;

use super::ir::{Graph, Position, Question, Value};
use crate::code::{BinaryOp, UnaryOp};
use crate::layout::{Kind, Leaf, Signature};
use crate::runtime::{Class, JavaFrame, Observed};

/// Code that is not installed yet.
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// Constants follow the instructions.
    pub instruction_bytes: usize,
    /// Without the return address.
    pub frame_bytes: usize,
    /// In the order of the code.
    pub sites: Vec<Site>,
    pub exits: Vec<ExitPoint>,
    pub patches: Vec<Patch>,
    /// In the order of the code. Only code that is to be listed has any.
    pub notes: Vec<Note>,
}

/// A call in compiled code.
#[derive(Default)]
pub struct Site {
    pub return_offset: u32,
    /// Where to go on if the call throws, unless the exception only passes through this frame.
    pub landing: Option<u32>,
    pub service: Service,
    pub operands: Box<[Location]>,
    /// The references that are live during the call.
    pub roots: Box<[Location]>,
    pub frames: Frames,
}

/// What a site asks for. All but the first two go through the stub that saves every register.
#[derive(Clone, Copy, Default)]
pub enum Service {
    Call(&'static Signature),
    #[default]
    Helper,
    Poll,
    /// A poll, or else the stack is too deep.
    Enter,
    /// The first operand is for the object. A second is the length, if that is not given here.
    Allocate {
        class: &'static Class,
        length: Option<i32>,
    },
    Lock,
    Unlock,
    /// The first operand is for the answer, and the second is a class word.
    LookUp(Question),
    /// The operands are those of an instruction, as slots. Its results go to the overflow area.
    Step {
        awaits_link: bool,
    },
    /// With the index of an exit point, whose sources mean these operands.
    Deoptimize(u32),
}

/// Where a value is during a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub home: Home,
    /// It is a reference in the heap's 32-bit form.
    pub is_narrow: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Home {
    Integer(u8),
    Float(u8),
    /// So many bytes into the frame.
    Frame(u16),
}

/// A method that is active at some point of compiled code.
#[derive(Clone, Copy)]
pub struct Activation {
    pub frame: JavaFrame,
    /// Where its slots would start in the interpreter, from those of the outermost method.
    pub base: u32,
}

/// The methods that are active at one point, innermost first.
#[derive(Clone, Default)]
pub struct Frames(pub Arc<[Activation]>);

impl Frames {
    pub fn at(graph: &Graph, position: Position) -> Frames {
        let mut chain = Vec::new();
        let mut next = Some(position);
        while let Some(at) = next.map(|position| graph[position]) {
            chain.push(Activation { frame: JavaFrame { body: at.body, pc: at.pc }, base: at.base });
            next = at.caller;
        }
        Frames(chain.into())
    }

    pub fn innermost(&self) -> JavaFrame {
        self.0[0].frame
    }

    pub fn java_frames(&self) -> impl Iterator<Item = JavaFrame> {
        self.0.iter().map(|activation| activation.frame)
    }
}

/// How to rebuild the interpreter's frames.
#[derive(Clone)]
pub struct ExitPoint {
    pub frames: Frames,
    /// The live ones, each after its index.
    pub slots: Box<[(u32, Source)]>,
    pub objects: Box<[ObjectRecipe]>,
    pub operand_count: usize,
    /// What the profile learns if this exit is taken.
    pub blame: Observed,
}

/// An object that compiled code has done without.
#[derive(Clone)]
pub struct ObjectRecipe {
    pub class: &'static Class,
    pub length: Option<i32>,
    pub fields: Box<[(Leaf, Source)]>,
    pub locks: u32,
}

/// Where deoptimization finds one value.
#[derive(Clone)]
pub enum Source {
    /// An index into the exit's objects.
    Object(u32),
    Constant(u64),
    /// One of the site's operands or, from a `byte` on, one lane of it.
    Operand {
        index: u16,
        kind: Kind,
        byte: u8,
    },
    /// Compiled code has left the operation to us, as nothing else needed it.
    Unary(UnaryOp, Kind, Box<Source>),
    Binary(BinaryOp, Kind, Box<[Source; 2]>),
}

/// Room for a jump, and where that is to go once the code is invalid.
#[derive(Clone, Copy)]
pub struct Patch {
    pub at: u32,
    pub to: u32,
}

/// Where the instructions from an offset on come from.
pub struct Note {
    pub offset: u32,
    pub position: Option<Position>,
    /// The registers that the first of them names, each with the value in it.
    pub registers: Vec<(String, Value)>,
}
