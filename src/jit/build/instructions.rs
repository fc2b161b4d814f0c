//! What each instruction of register code adds to the graph.

use super::{Builder, Refusal};
use crate::code::{BinaryOp, Condition, Event, Instr, PoolIndex};
use crate::jit::ir::{Exit, Op, Predicate, Value};
use crate::jit::{helpers, stress};
use crate::layout::{Kind, Scalar};
use crate::runtime::{Class, Observed, Thread, known};

impl Builder {
    pub(super) fn instruction(&mut self, instr: Instr) -> Result<(), Refusal> {
        if self.speculation.guards() && stress::adds_guard() {
            let state = self.state_before(Observed::STRESS);
            stress::fail_at_random(self.cursor(), state);
        }
        let results = match instr {
            Instr::Call { args, site } => self.call(args, site.index())?,
            _ => self.results_of(instr),
        };
        let writes = self.body().code.operands(self.pc()).writes;
        for (slot, value) in self.path.slots[writes].iter_mut().zip(results) {
            *slot = Some(value);
        }
        Ok(())
    }

    fn results_of(&mut self, instr: Instr) -> Vec<Value> {
        let result = match instr {
            Instr::Const { kind, bits, .. } => self.graph.constant(kind, bits),
            Instr::LoadConstant { kind, constant, .. } => match self.body().class().resolved_constant(constant) {
                Some(bits) => self.graph.constant(kind, bits),
                None => return self.unlinked(),
            },
            Instr::Move { src, .. } => self.get(src),
            Instr::MoveRun { src, count, .. } => return self.get_run(src, count.into()),
            Instr::Unary { op, src, .. } => {
                let operand = self.get(src);
                self.cursor().unary(op, operand)
            }
            Instr::Binary { op, kind, a, b, .. } => self.binary(op, kind, self.get(a), self.get(b)),
            Instr::Increment { src, by, .. } => {
                let operand = self.get(src);
                self.cursor().with_constant(BinaryOp::Add, operand, by.into())
            }

            Instr::GetField { object, site, .. } => return self.get_field(Some(self.get(object)), site.index()),
            Instr::GetStatic { site, .. } => return self.get_field(None, site.index()),
            Instr::ArrayLength { array, .. } => {
                let array = self.require_non_null(self.get(array));
                self.length(array)
            }
            Instr::ArrayLoad { scalar, array, index, .. } => self.array_load(scalar, self.get(array), self.get(index)),
            Instr::LoadValue { array, index, value, .. } => {
                return self.load_value(self.get(array), self.get(index), value);
            }

            Instr::New { class, .. } => match self.class_at(class) {
                Some(class) if class.is_concrete() => {
                    self.initialize(class);
                    self.throwing(Op::New(class), Kind::Ref, &[])
                }
                _ => return self.unlinked(),
            },
            Instr::NewPrimitiveArray { length, scalar, .. } => {
                return self.new_array(Some(known().primitive(Some(scalar))), self.get(length));
            }
            Instr::NewArray { length, element, .. } => return self.new_array(self.class_at(element), self.get(length)),
            Instr::NewMultiArray { .. } => return self.interpret(false),
            Instr::InstanceOf { src, class, .. } => self.instance_of(self.get(src), self.class_at(class)),

            Instr::DefaultValue { value, .. } => return self.default_value(value),
            Instr::Box { src, value, .. } => self.make_box(value, &self.get_run(src, value.width())),
            Instr::Unbox { src, on_null, value, .. } => {
                let unbox = |this: &mut Builder| this.unbox(this.get(src), value, on_null);
                return self.minding_incomplete_boxes(value, unbox);
            }
            _ => {
                self.statement(instr);
                return Vec::new();
            }
        };
        vec![result]
    }

    /// The instructions that write no slot.
    fn statement(&mut self, instr: Instr) {
        match instr {
            Instr::Jump { to } => self.go_to(to),
            Instr::Branch { when, a, b, to } => {
                let (a, b) = (self.get(a), self.get(b));
                let is_taken = self.cursor().compare(when, a, b);
                self.branch(is_taken, to);
            }
            Instr::BranchConst { when, a, b, to } => {
                let a = self.get(a);
                let is_taken = self.cursor().compare_with(when, a, b.into());
                self.branch(is_taken, to);
            }
            Instr::Switch { src, table } => self.switch(self.get(src), table.index()),
            Instr::LoopHeader { .. } => drop(self.cursor().append(Op::Poll, Kind::Int, &[])),
            Instr::Return { src, count } => {
                let path = self.yield_path(&self.get_run(src, count.into()));
                self.scope_mut().returns.extend(path);
            }
            Instr::Throw { src } => {
                let exception = self.require_non_null(self.get(src));
                self.raise(exception);
            }
            Instr::Fail { .. } => {
                self.interpret(false);
                self.end_path(Exit::Unwind);
            }

            Instr::PutField { object, src, site } => self.put_field(Some(self.get(object)), src, site.index()),
            Instr::PutStatic { src, site } => self.put_field(None, src, site.index()),
            Instr::ArrayStore { scalar, array, index, src } => {
                self.array_store(scalar, self.get(array), self.get(index), self.get(src));
            }
            Instr::StoreValue { array, index, src, value } => {
                self.store_value(self.get(array), self.get(index), value, &self.get_run(src, value.width()));
            }
            Instr::FillBox { object, src, value } => {
                let object = self.require_box(self.get(object), value);
                self.fill_box(object, value, &self.get_run(src, value.width()));
            }

            Instr::Initialize { class } => match self.class_at(class) {
                Some(class) => self.initialize(class),
                None => drop(self.unlinked()),
            },
            Instr::CheckCast { src, class } => self.check_cast(self.get(src), self.class_at(class)),
            Instr::MonitorEnter { src } => {
                let object = self.require_non_null(self.get(src));
                self.effect(Op::MonitorEnter, Kind::Int, &[object]);
            }
            Instr::MonitorExit { src } => {
                let object = self.require_non_null(self.get(src));
                self.throwing(Op::MonitorExit, Kind::Int, &[object]);
            }
            Instr::Notice { src, event } => self.notice(self.get(src), event),
            _ => unreachable!("{instr:?} has a result"),
        }
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind, a: Value, b: Value) -> Value {
        if op.divides(kind) {
            let is_defined = self.cursor().is_nonzero(b);
            self.require(is_defined);
        }
        match (op, kind) {
            (BinaryOp::Rem, Kind::Float | Kind::Double) => self.cursor().add(helpers::remainder(kind), kind, &[a, b]),
            _ => self.cursor().binary(op, a, b),
        }
    }

    fn notice(&mut self, object: Value, event: Event) {
        if self.exact_class(object).is_some_and(|class| !class.watches(event)) {
            return;
        }
        let test = |this: &mut Builder| {
            let word = this.class_word(object);
            let mut cursor = this.cursor();
            let events = cursor.class_field(Scalar::Byte, word, Class::WATCHED_EVENTS_OFFSET);
            let watched = cursor.with_constant(BinaryOp::And, events, event.bit().into());
            let is_watched = cursor.is_nonzero(watched);
            this.interpret_if(is_watched, |_| Vec::new())
        };
        let is_object = self.is_non_null(object);
        self.choose(is_object, 0.99, test, |_| Vec::new());
    }

    fn class_at(&self, index: PoolIndex) -> Option<&'static Class> {
        self.body().class().resolved_class(index)
    }

    /// Code is compiled for a class that is not initialized when its initializer is slow, or has called that code.
    pub(super) fn initialize(&mut self, class: &'static Class) {
        if class.is_initialized() {
            return;
        }
        let word = self.cursor().int(class.word().bits() as i32);
        if class.is_being_initialized() && self.speculation.guards() {
            let is_initializing = self.is_initializing(word);
            self.assume(is_initializing);
        } else {
            self.throwing(helpers::initialize(), Kind::Int, &[word]);
        }
    }

    /// Whether this thread is in the initializer of a class. If it is, it stays there until the code returns.
    fn is_initializing(&mut self, class_word: Value) -> Predicate {
        let mut cursor = self.cursor();
        let thread = cursor.add(Op::Thread, Kind::Long, &[]);
        let id = cursor.load_immutable(Scalar::Int, thread, Thread::ID_OFFSET);
        let state = cursor.class_field(Scalar::Int, class_word, Class::STATE_OFFSET);
        let difference = cursor.binary(BinaryOp::Sub, state, id);
        cursor.compare_with(Condition::Equal, difference, Class::INITIALIZED.into())
    }
}
