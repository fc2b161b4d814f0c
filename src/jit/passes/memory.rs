//! What memory is known to hold, for removing loads that repeat a load or a store, and stores that change nothing.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::jit::ir::{Access, Area, Args, Block, Cfg, Effect, Graph, Loop, Node, Op, Value};

/// The oldest knowledge goes first, which also bounds how long a value is held in a register for it.
const CAPACITY: usize = 96;

#[derive(Clone, PartialEq)]
struct Content {
    access: Access,
    address: Args,
    value: Value,
}

/// Everything that a loop may write in objects that are older than it.
#[derive(Clone, Default)]
pub(super) struct Writes(Vec<Effect>);

impl Writes {
    pub fn of(graph: &Graph, of_loop: &Loop) -> Writes {
        let mut effects = Vec::new();
        let made: FxHashSet<Value> = of_loop.nodes(graph).filter(|&node| graph.is_allocation(node)).collect();
        let fills_new_object = |node: &Node| {
            matches!(node.op, Op::Store(access) if access.area != Area::Any) && made.contains(&node.args[0])
        };
        let nodes = of_loop.nodes(graph).map(|node| &graph[node]).filter(|node| !fills_new_object(node));
        for effect in nodes.map(|node| node.op.effect()) {
            if matches!(effect, Effect::Writes(_) | Effect::Unknown) && !effects.contains(&effect) {
                effects.push(effect);
            }
        }
        Writes(effects)
    }

    pub fn clobber(&self, area: Area) -> bool {
        self.0.iter().any(|effect| effect.clobbers(area))
    }
}

/// Follows a walk of the blocks in their order: `enter`, `visit` for each node, `leave`.
pub(super) struct Memory {
    now: Vec<Content>,
    at_exit: SecondaryMap<Block, Vec<Content>>,
    /// For each header, its preheader and what its loop writes.
    in_loop: SecondaryMap<Block, Option<(Block, Writes)>>,
}

impl Memory {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Memory {
        let mut in_loop = SecondaryMap::new();
        for each in cfg.loops(graph) {
            in_loop[each.header] = Some((each.preheader, Writes::of(graph, &each)));
        }
        Memory { now: Vec::new(), at_exit: SecondaryMap::new(), in_loop }
    }

    pub fn enter(&mut self, graph: &Graph, block: Block) {
        if let Some((preheader, writes)) = &self.in_loop[block] {
            self.now = self.at_exit[*preheader].clone();
            self.now.retain(|content| !writes.clobber(content.access.area));
        } else if let [first, others @ ..] = &graph[block].predecessors[..] {
            self.now = self.at_exit[*first].clone();
            self.now.retain(|content| others.iter().all(|&other| self.at_exit[other].contains(content)));
        }
    }

    pub fn leave(&mut self, block: Block) {
        self.at_exit[block] = std::mem::take(&mut self.now);
    }

    /// Notes what a node does, and returns a value that makes it needless.
    pub fn visit(&mut self, graph: &Graph, node: Value) -> Option<Value> {
        let data = &graph[node];
        let effect = graph[node].op.effect();
        let is_scalar = !data.is_vector && data.args.iter().all(|&arg| !graph[arg].is_vector);
        let content = match (data.op, effect) {
            (Op::Load(access), Effect::Reads) if is_scalar => {
                Content { access, address: data.args.clone(), value: node }
            }
            (Op::Store(access), Effect::Writes(_)) if is_scalar => {
                let (&value, address) = data.args.split_last()?;
                Content { access, address: address.into(), value }
            }
            (_, Effect::Writes(_) | Effect::Unknown) => {
                self.now.retain(|content| !effect.clobbers(content.access.area));
                return None;
            }
            _ => return None,
        };
        let same_place = |known: &&Content| known.access == content.access && known.address == content.address;
        let known = self.now.iter().find(same_place).map(|known| known.value);
        // Values are immutable, so an update writes most fields back as they were read.
        let is_flat = matches!(content.access.area, Area::ValueElements { .. });
        if known.is_some() && (effect == Effect::Reads || is_flat && known == Some(content.value)) {
            return known;
        }
        self.now.retain(|known| !effect.clobbers(known.access.area) || are_apart(graph, known, &content));
        if self.now.len() == CAPACITY {
            self.now.remove(0);
        }
        self.now.push(content);
        None
    }
}

/// Whether two places cannot overlap: they are different bytes of one object, or one is in a new object.
fn are_apart(graph: &Graph, a: &Content, b: &Content) -> bool {
    let end = |content: &Content| content.access.offset + content.access.scalar.size() as i32;
    let (x, y) = (a.address[0], b.address[0]);
    let is_older =
        |value: Value| matches!(graph[value].op, Op::Const(_) | Op::Parameter(_)) || graph.is_allocation(value);
    a.address == b.address && (end(a) <= b.access.offset || end(b) <= a.access.offset)
        || x != y && (graph.is_allocation(x) && is_older(y) || graph.is_allocation(y) && is_older(x))
}
