//! The JIT's intermediate form: a control-flow graph in SSA, in which each leaf of a value is a value of its own.
//!
//! Java's checks are [`Op::Guard`]s, which leave for the interpreter with a [`State`]. Three invariants keep the passes
//! short, and `check` enforces them:
//!
//! - The target of a branch or a switch has no other predecessor.
//! - Every cycle is a natural loop, whose header has two predecessors: the preheader, and then the latch.
//! - Constants belong to no block.
#![forbid(unsafe_code)]

mod cfg;
mod check;
mod check_types;
mod cursor;
mod fold;
mod helper;
mod interval;
mod op;
mod print;
mod state;

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use cfg::{Cfg, Loop};
pub use cursor::{Cursor, Predicate};
pub use helper::{Function, Helper};
pub use interval::Interval;
pub use op::{Access, Area, Atomic, Effect, Op, Question, SignatureRef, Test};
pub use state::{Position, PositionData, RemovedObject, State, StateId};

use crate::layout::Kind;
use crate::runtime::Assumption;

/// A node, and the value that it yields.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

pub type Args = SmallVec<[Value; 3]>;

/// An operation with its operands. Its block lists it; it does not know its block.
#[derive(Clone)]
pub struct Node {
    pub op: Op,
    /// Of its result, or of each lane of it.
    pub kind: Kind,
    /// Whether the result is a 128-bit vector.
    pub is_vector: bool,
    pub args: Args,
    /// Where the interpreter goes on if a guard fails, or if anything else throws. Without one, an exception unwinds.
    pub state: Option<StateId>,
    pub position: Position,
}

/// How a block ends.
#[derive(Clone, Default)]
pub enum Exit {
    /// The block is being built, or is unreachable.
    #[default]
    Open,
    Jump(Block),
    /// To `yes` unless the condition is 0. `chance` is the share of runs that go there.
    Branch {
        condition: Value,
        yes: Block,
        no: Block,
        chance: f32,
    },
    /// Each case names one of the targets, and the last target is the default.
    Switch {
        key: Value,
        cases: Vec<(i32, usize)>,
        targets: Vec<Block>,
    },
    Return(Vec<Value>),
    /// Returns to the caller with the exception that is pending.
    Unwind,
    Deoptimize(StateId),
}

impl Exit {
    /// To `holds` where the predicate does, which has this chance.
    pub fn branch(predicate: Predicate, holds: Block, fails: Block, chance: f32) -> Exit {
        let (yes, no, chance) = if predicate.expected { (holds, fails, chance) } else { (fails, holds, 1.0 - chance) };
        Exit::Branch { condition: predicate.value, yes, no, chance }
    }

    /// The likelier side of a branch comes first, and so it does in the order of blocks.
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match self {
            Exit::Jump(to) => smallvec::smallvec![*to],
            Exit::Branch { yes, no, chance, .. } if *chance >= 0.5 => smallvec::smallvec![*yes, *no],
            Exit::Branch { yes, no, .. } => smallvec::smallvec![*no, *yes],
            Exit::Switch { targets, .. } => SmallVec::from_slice(targets),
            Exit::Open | Exit::Return(_) | Exit::Unwind | Exit::Deoptimize(_) => SmallVec::new(),
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Exit::Branch { condition: value, .. } | Exit::Switch { key: value, .. } => std::slice::from_ref(value),
            Exit::Return(values) => values,
            _ => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Exit::Branch { condition: value, .. } | Exit::Switch { key: value, .. } => std::slice::from_mut(value),
            Exit::Return(values) => values,
            _ => &mut [],
        }
    }

    pub fn state(&self) -> Option<StateId> {
        if let Exit::Deoptimize(state) = self { Some(*state) } else { None }
    }
}

#[derive(Clone, Default)]
pub struct BlockData {
    pub predecessors: SmallVec<[Block; 2]>,
    /// Each has an argument for each predecessor.
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    pub exit: Exit,
    /// Whether it is expected to run rarely, and so is not worth optimizing.
    pub is_cold: bool,
    /// Whether a handler covers its exit.
    pub ends_in_try: bool,
}

/// One compilation, with all that it inlines. Its maps only grow: a node or a block is removed by dropping every
/// mention of it.
#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Value, Node>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub states: PrimaryMap<StateId, State>,
    pub positions: PrimaryMap<Position, PositionData>,
    /// What its `StillValid` nodes stand for.
    pub assumptions: Vec<Assumption>,
    /// Which value each live slot held at each position. Only a graph that is to be listed has this.
    pub sightings: Option<Vec<(Position, usize, Value)>>,
    constants: FxHashMap<(Kind, u64), Value>,
}

macro_rules! index {
    ($($key:ty => $field:ident: $output:ty,)*) => {$(
        impl Index<$key> for Graph {
            type Output = $output;

            #[inline]
            fn index(&self, key: $key) -> &$output { &self.$field[key] }
        }

        impl IndexMut<$key> for Graph {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $output { &mut self.$field[key] }
        }
    )*};
}

index! {
    Value => nodes: Node,
    Block => blocks: BlockData,
    StateId => states: State,
    Position => positions: PositionData,
}

impl Graph {
    pub const ENTRY: Block = Block(0);

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// A node that is in no block yet.
    pub fn new_node(&mut self, op: Op, kind: Kind, args: &[Value], position: Position) -> Value {
        self.nodes.push(Node { op, kind, is_vector: false, args: args.into(), state: None, position })
    }

    /// A phi at the head of `block`, with the type of its first argument.
    pub fn new_phi(&mut self, block: Block, args: &[Value]) -> Value {
        let Node { kind, is_vector, position, .. } = self[args[0]];
        let phi = self.new_node(Op::Phi, kind, args, position);
        self[phi].is_vector = is_vector;
        self[block].phis.push(phi);
        phi
    }

    /// The one value of all of them, or else a phi.
    pub fn merge_values(&mut self, block: Block, args: &[Value]) -> Value {
        if args.iter().all(|&arg| arg == args[0]) { args[0] } else { self.new_phi(block, args) }
    }

    /// Equal constants are one value, so comparing values compares them.
    pub fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        let bits = kind.slot(bits);
        if let Some(&known) = self.constants.get(&(kind, bits)) {
            return known;
        }
        let value = self.new_node(Op::Const(bits), kind, &[], Position::ROOT);
        self.constants.insert((kind, bits), value);
        value
    }

    /// A constant as a slot would hold it.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    /// An integer constant, signed.
    #[inline]
    pub fn integer(&self, value: Value) -> Option<i64> {
        self.bits(value).filter(|_| !self[value].kind.is_floating()).map(|bits| bits as i64)
    }

    /// Ends a block, and enters it among its successors' predecessors.
    pub fn end(&mut self, block: Block, exit: Exit) {
        for successor in exit.successors() {
            self[successor].predecessors.push(block);
        }
        self[block].exit = exit;
    }

    /// Removes one edge into a block, with its arguments.
    pub fn remove_predecessor(&mut self, block: Block, predecessor: Block) {
        let index = self.predecessor_index(block, predecessor);
        self[block].predecessors.remove(index);
        for &phi in &self.blocks[block].phis {
            self.nodes[phi].args.remove(index);
        }
    }

    /// The place of an edge, which is also that of its argument in each phi.
    pub fn predecessor_index(&self, block: Block, predecessor: Block) -> usize {
        self[block].predecessors.iter().position(|&other| other == predecessor).expect("the edge exists")
    }

    /// Gives a block another exit, dropping the edges of the one that it had.
    pub fn replace_exit(&mut self, block: Block, exit: Exit) {
        for successor in self[block].exit.successors() {
            self.remove_predecessor(successor, block);
        }
        self.end(block, exit);
    }

    /// Lets `to` take over the exit of `from`, and its place among predecessors.
    pub fn move_exit(&mut self, from: Block, to: Block) {
        debug_assert_ne!(from, to);
        let exit = std::mem::take(&mut self[from].exit);
        for successor in exit.successors() {
            let index = self.predecessor_index(successor, from);
            self[successor].predecessors[index] = to;
        }
        self[to].exit = exit;
        self[to].ends_in_try = self[from].ends_in_try;
    }

    /// Makes `old` stand for `new`. Its users follow when they are refreshed, at the latest after the pass.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert_ne!(old, new, "a value cannot stand for itself");
        debug_assert!(self.bits(old).is_none(), "{old} is a constant, which every user shares");
        self[old] = Node { op: Op::Alias, args: smallvec::smallvec![new], state: None, ..self[old] };
    }

    /// What a value stands for after all replacements.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Alias {
            value = self[value].args[0];
        }
        value
    }

    /// Brings a node's arguments up to date with replacements.
    #[inline]
    pub fn refresh(&mut self, value: Value) {
        for index in 0..self[value].args.len() {
            self[value].args[index] = self.resolve(self[value].args[index]);
        }
    }

    /// Drops all replaced nodes, from the blocks and from their users.
    pub fn finish_replacements(&mut self) {
        for block in self.blocks.keys() {
            let mut data = std::mem::take(&mut self[block]);
            for list in [&mut data.phis, &mut data.nodes] {
                list.retain(|&value| self[value].op != Op::Alias);
                for &value in list.iter() {
                    self.refresh(value);
                }
            }
            for arg in data.exit.args_mut() {
                *arg = self.resolve(*arg);
            }
            self[block] = data;
        }
        let mut states = std::mem::take(&mut self.states);
        for state in states.values_mut() {
            for value in state.values_mut() {
                *value = self.resolve(*value);
            }
        }
        self.states = states;
    }

    /// Everything that a node reads, through its state too.
    pub fn inputs(&self, value: Value) -> impl Iterator<Item = Value> {
        self[value].args.iter().copied().chain(self.state_values(self[value].state))
    }

    pub fn exit_inputs(&self, block: Block) -> impl Iterator<Item = Value> {
        self[block].exit.args().iter().copied().chain(self.state_values(self[block].exit.state()))
    }

    pub fn state_values(&self, state: Option<StateId>) -> impl Iterator<Item = Value> {
        state.into_iter().flat_map(|state| self[state].values())
    }

    /// How often each value is read by nodes, exits and their states.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut uses = SecondaryMap::with_capacity(self.nodes.len());
        for (block, data) in &self.blocks {
            for &node in data.phis.iter().chain(&data.nodes) {
                for input in self.inputs(node) {
                    uses[input] += 1;
                }
            }
            for input in self.exit_inputs(block) {
                uses[input] += 1;
            }
        }
        uses
    }

    /// Appends to a block.
    pub fn at(&mut self, block: Block, position: Position) -> Cursor<'_> {
        Cursor { graph: self, block, position }
    }
}
