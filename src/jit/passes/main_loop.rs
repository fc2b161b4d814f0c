//! Puts a loop that does several trips at once in front of a counted loop, which is left to do the last few.
//!
//! ```text
//! preheader -> main header <-> main body        while all of the next trips would pass the test
//!                  '-> header <-> body          as before, from where the main loop stopped
//! ```
//!
//! Nothing outside uses the new loop's values, so unrolling and vectorizing need not repair SSA form.

use super::counted::Counted;
use crate::code::{BinaryOp, UnaryOp};
use crate::jit::ir::{Block, Cfg, Cursor, Exit, Graph, Loop, Op, Position, Predicate, Test, Value};
use crate::layout::Kind;

/// A counted loop with no branch but its test.
pub(super) struct StraightLoop {
    pub shape: Loop,
    pub counted: Counted,
    pub nodes: Vec<Value>,
    pub position: Position,
}

/// The index of an access whose address moves by one element when the counter moves by one.
#[derive(Clone, Copy)]
pub(super) struct MovingIndex {
    pub index: Value,
    /// The bytes of an element.
    pub stride: u32,
}

/// The new loop. Its exit leads to the header of the old one.
pub(super) struct MainLoop {
    pub header: Block,
    pub body: Block,
    pub exit: Block,
    pub counter: Value,
}

impl StraightLoop {
    pub fn all(graph: &Graph) -> Vec<StraightLoop> {
        let cfg = Cfg::of(graph);
        let mut found = Vec::new();
        for shape in cfg.loops(graph) {
            if shape.blocks.len() == 2
                && !graph[shape.header].is_cold
                && let Some(counted) = Counted::of(graph, &cfg, &shape)
            {
                let nodes = shape.nodes(graph).collect();
                let position = graph[counted.counter].position;
                found.push(StraightLoop { shape, counted, nodes, position });
            }
        }
        found
    }

    /// Appends to the preheader.
    pub fn before<'g>(&self, graph: &'g mut Graph) -> Cursor<'g> {
        graph.at(self.shape.preheader, self.position)
    }

    /// The main loop is skipped unless `is_allowed`. The caller fills its body, and gives each other phi of the old
    /// header its new first argument.
    pub fn add_main_loop(&self, graph: &mut Graph, trips: i64, is_allowed: Option<Predicate>) -> MainLoop {
        debug_assert!(trips >= 2, "a main loop does several trips at once");
        let Counted { counter: old_counter, start, step, expected_trips, .. } = self.counted;
        let mut cursor = self.before(graph);
        let (_, last) = self.counted.extremes(&mut cursor);
        let bound = cursor.with_constant(BinaryOp::Add, last, step.signum() - (trips - 1) * step);
        let (clamp, never) = if step > 0 { (BinaryOp::Max, i32::MIN) } else { (BinaryOp::Min, i32::MAX) };
        let bound = cursor.with_constant(clamp, bound, never.into());
        let bound = cursor.unary(UnaryOp::ToInt, bound);
        let never = cursor.int(never);
        let bound = is_allowed.map_or(bound, |is_allowed| cursor.select(is_allowed, bound, never));

        let header = graph.new_block();
        let body = graph.new_block();
        let exit = graph.new_block();
        let preheader = self.shape.preheader;
        graph.blocks[preheader].nodes.retain(|&node| graph.nodes[node].op != Op::LoopEntry);
        graph.move_exit(preheader, exit);
        graph.end(preheader, Exit::Jump(header));
        graph.end(body, Exit::Jump(header));
        let counter = graph.new_phi(header, &[start, start]);
        graph[old_counter].args[0] = counter;

        let operands = if step > 0 { [counter, bound] } else { [bound, counter] };
        let condition = graph.at(header, self.position).append(Op::Compare(Test::Less), Kind::Int, &operands);
        let staying = |trips: f32| trips / (trips + 1.0);
        graph.end(header, Exit::branch(condition.into(), body, exit, staying(expected_trips / trips as f32)));
        if let Exit::Branch { yes, chance, .. } = &mut graph[self.shape.header].exit {
            let stays = staying(trips as f32 / 2.0);
            *chance = if *yes == self.counted.body { stays } else { 1.0 - stays };
        }
        MainLoop { header, body, exit, counter }
    }

    /// Ends the main loop's body.
    pub fn count(&self, graph: &mut Graph, main: &MainLoop, trips: i64) {
        let next =
            graph.at(main.body, self.position).with_constant(BinaryOp::Add, main.counter, trips * self.counted.step);
        graph[main.counter].args[1] = next;
    }

    /// `None` unless the node is a load or a store whose index follows the counter.
    pub fn moving_index(&self, graph: &Graph, access: Value) -> Option<MovingIndex> {
        let node = &graph[access];
        let offset = match (node.op, &node.args[..]) {
            (Op::Load(_), &[_, offset]) | (Op::Store(_), &[_, offset, _]) => offset,
            _ => return None,
        };
        let Op::Scale(stride) = graph[offset].op else { return None };
        let index = graph[offset].args[0];
        self.follows_counter(graph, index).then_some(MovingIndex { index, stride })
    }

    fn follows_counter(&self, graph: &Graph, index: Value) -> bool {
        let node = &graph[index];
        let follows =
            |at: usize| self.follows_counter(graph, node.args[at]) && !self.counted.is_inside[node.args[1 - at]];
        match node.op {
            Op::Binary(BinaryOp::Add) => follows(0) || follows(1),
            Op::Binary(BinaryOp::Sub) => follows(0),
            _ => index == self.counted.counter,
        }
    }
}
