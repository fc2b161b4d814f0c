//! Library methods that become a few nodes in place of a call.
//!
//! An intrinsic handles the common case and guards it. If a guard fails, the site is compiled as a plain call next time.

use super::Builder;
use super::arrays::element_accesses;
use crate::code::{BinaryOp, Condition, UnaryOp};
use crate::heap;
use crate::jit::helpers;
use crate::jit::ir::{Access, Area, Op, Predicate, Test, Value};
use crate::layout::{ArrayLayout, Form, Kind, Scalar, Terms};
use crate::runtime::{Class, HasClass, Intrinsic, Method, Observed, Thread, Variable, known, monitor};

impl Builder {
    /// The slots of the result, if the method is an intrinsic that applies here.
    pub(super) fn intrinsic(&mut self, method: &'static Method, args: &[Value]) -> Option<Vec<Value>> {
        let intrinsic = method.intrinsic()?;
        // A call through a method handle ends in a `MemberName`, which is not the method's to read.
        let args = &args[..usize::from(method.has_receiver()) + method.parsed_descriptor().parameters.len()];
        let result = match intrinsic {
            Intrinsic::Unary(op, _) => self.cursor().unary(op, args[0]),
            Intrinsic::Binary(op, _) => self.cursor().binary(op, args[0], args[1]),
            Intrinsic::CanonicalBits => self.canonical_bits(args[0]),
            Intrinsic::FirstArgument => args[0],
            Intrinsic::IsConstant => {
                let is_constant = self.graph.bits(args[0]).is_some();
                self.cursor().int(is_constant.into())
            }
            Intrinsic::CurrentThread => {
                let thread = self.cursor().add(Op::Thread, Kind::Long, &[]);
                let access =
                    Access { scalar: Scalar::Long, offset: Thread::OBJECT_OFFSET as i32, area: Area::Immutable };
                self.cursor().append(Op::Load(access), Kind::Ref, &[thread])
            }
            Intrinsic::GetClass => self.mirror_of(args[0]),
            Intrinsic::IdentityHash => self.identity_hash(args[0]),
            Intrinsic::IsInstance => self.is_instance_of_mirror(args[0], args[1]),
            Intrinsic::RefersTo => {
                let referent =
                    Access { scalar: Scalar::Ref, offset: helpers::referent_offset() as i32, area: Area::Any };
                let referent = self.cursor().load(referent, &args[..1]);
                let is_same = self.cursor().compare(Condition::Equal, referent, args[1]);
                self.cursor().truth(is_same)
            }
            Intrinsic::Clone => self.clone_object(args[0]),
            Intrinsic::NewArray => self.reflective_array(args[0], args[1])?,
            Intrinsic::AllocateInstance => {
                let class = self.class_in(args[1]).filter(|class| class.is_initialized() && class.is_concrete())?;
                self.throwing(Op::New(class), Kind::Ref, &[])
            }
            Intrinsic::CheckIndex => {
                let is_valid = self.cursor().compare_with(Condition::GreaterOrEqual, args[1], 0);
                let is_inside = self.cursor().test(Test::Below, args[0], args[1]);
                self.expect(&[is_valid, is_inside])?;
                args[0]
            }
            Intrinsic::GetChar => {
                let (access, address) = self.char_in_bytes(args[0], args[1])?;
                self.cursor().load(access, &address)
            }
            Intrinsic::Bulk(routine) => self.bulk(routine, args)?,
            other => return self.void_or_raw_intrinsic(other, args),
        };
        Some(vec![result])
    }

    fn void_or_raw_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Vec<Value>> {
        match intrinsic {
            Intrinsic::KeepAlive => drop(self.cursor().append(Op::KeepAlive, Kind::Int, args)),
            Intrinsic::Fence { full } => drop(self.effect(Op::Fence { full }, Kind::Int, &[])),
            Intrinsic::CopyArray => self.copy_array(args),
            Intrinsic::FillBytes => self.fill_bytes(args)?,
            Intrinsic::PutChar => {
                let (access, address) = self.char_in_bytes(args[0], args[1])?;
                let unit = self.narrow(Scalar::Char, args[2]);
                self.store(access, &address, unit);
            }
            Intrinsic::Raw(operation, scalar) => return self.raw_memory(operation, scalar, &args[1..]),
            _ => unreachable!("{intrinsic:?} has a result"),
        }
        Some(Vec::new())
    }

    /// Guards the common case, unless that has failed here before.
    pub(super) fn expect(&mut self, predicates: &[Predicate]) -> Option<()> {
        let outcomes = || predicates.iter().map(|&predicate| self.graph.outcome(predicate));
        if outcomes().any(|outcome| outcome != Some(true)) {
            let is_hopeless = outcomes().any(|outcome| outcome == Some(false));
            (self.never(Observed::FAILED_INTRINSIC) && !is_hopeless).then_some(())?;
            let state = self.state_before(Observed::FAILED_INTRINSIC);
            for &predicate in predicates {
                self.cursor().guard(predicate, state);
            }
        }
        Some(())
    }

    pub(super) fn expect_objects(&mut self, objects: &[Value]) -> Option<()> {
        let predicates: Vec<_> = objects.iter().map(|&object| self.is_non_null(object)).collect();
        self.expect(&predicates)
    }

    fn canonical_bits(&mut self, number: Value) -> Value {
        let nan = if self.graph[number].kind == Kind::Float { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 };
        let mut cursor = self.cursor();
        let (is_number, bits) =
            (cursor.test(Test::LessOrEqual, number, number), cursor.unary(UnaryOp::Reinterpret, number));
        let nan = cursor.like(bits, nan);
        cursor.select(is_number, bits, nan)
    }

    /// The class that a constant mirror stands for.
    fn class_in(&self, mirror: Value) -> Option<&'static Class> {
        self.constant_object(mirror).filter(|mirror| mirror.class() == known().class).map(Class::from_mirror)
    }

    fn mirror_of(&mut self, object: Value) -> Value {
        if let Some(class) = self.exact_class(object) {
            return self.graph.constant(Kind::Ref, class.mirror().address() as u64);
        }
        let word = self.class_word(object);
        let class = self.cursor().scale(word, 1);
        let access = Access { scalar: Scalar::Long, offset: Class::MIRROR_OFFSET as i32, area: Area::Immutable };
        let mirror = self.cursor().append(Op::Load(access), Kind::Ref, &[class]);
        self.declare_class(mirror, known().class);
        mirror
    }

    fn is_instance_of_mirror(&mut self, mirror: Value, object: Value) -> Value {
        let is_object = self.is_non_null(object);
        let test = |this: &mut Builder| match this.class_in(mirror).filter(|class| !class.is_primitive()) {
            Some(class) => {
                let predicate = this.is_instance(object, class);
                vec![this.cursor().truth(predicate)]
            }
            None => {
                let wanted = this.cursor().load_immutable(Scalar::Int, mirror, Class::word_offset_in_mirror());
                let word = this.class_word(object);
                vec![this.cursor().add(helpers::is_subtype(), Kind::Int, &[word, wanted])]
            }
        };
        self.choose(is_object, 0.9, test, |this| vec![this.cursor().int(0)])[0]
    }

    fn identity_hash(&mut self, object: Value) -> Value {
        let is_object = self.is_non_null(object);
        let hash = |this: &mut Builder| {
            let access = Access { scalar: Scalar::Int, offset: heap::MARK_WORD_OFFSET as i32, area: Area::Any };
            let mark = this.cursor().load(access, &[object]);
            // With the tag rotated to the top, a mark that holds a hash is small and not 0.
            let hash = this.cursor().with_constant(BinaryOp::RotateLeft, mark, (32 - monitor::TAG_BITS).into());
            let (less, limit) =
                (this.cursor().with_constant(BinaryOp::Add, hash, -1), (u32::MAX >> monitor::TAG_BITS) as i32);
            let limit = this.cursor().int(limit);
            let is_hash = this.cursor().test(Test::Below, less, limit);
            this.choose(
                is_hash,
                0.9,
                |_| vec![hash],
                |this| vec![this.effect(helpers::identity_hash(), Kind::Int, &[object])],
            )
        };
        self.choose(is_object, 0.99, hash, |this| vec![this.cursor().int(0)])[0]
    }

    fn reflective_array(&mut self, element: Value, length: Value) -> Option<Value> {
        let Some(class) = self.class_in(element).and_then(Class::existing_array_class) else {
            return Some(self.throwing(helpers::new_array_of(), Kind::Ref, &[element, length]));
        };
        let is_length = self.cursor().compare_with(Condition::GreaterOrEqual, length, 0);
        self.expect(&[is_length])?;
        Some(self.throwing(Op::NewArray(class), Kind::Ref, &[length]))
    }

    /// The library checks the index before it gets here, but a race on a `StringBuilder` may still break it.
    fn char_in_bytes(&mut self, bytes: Value, index: Value) -> Option<(Access, [Value; 2])> {
        self.expect_objects(&[bytes])?;
        let length = self.length(bytes);
        let units = self.cursor().with_constant(BinaryOp::Shr, length, 1);
        let is_inside = self.cursor().test(Test::Below, index, units);
        self.expect(&[is_inside])?;
        let access = element_accesses(Form::Scalar(Scalar::Byte)).next()?;
        Some((Access { scalar: Scalar::Char, ..access }, [bytes, self.cursor().scale(index, 2)]))
    }

    /// Guards that `count` elements from `start` on lie in an array.
    pub(super) fn expect_range(&mut self, array: Value, start: Value, count: Value) -> Option<()> {
        self.expect_objects(&[array])?;
        let length = self.length(array);
        let mut cursor = self.cursor();
        let [start, count, length] = [start, count, length].map(|value| cursor.unary(UnaryOp::ToLong, value));
        let (either, end) = (cursor.binary(BinaryOp::Or, start, count), cursor.binary(BinaryOp::Add, start, count));
        let predicates = [
            cursor.compare_with(Condition::GreaterOrEqual, either, 0),
            cursor.compare(Condition::LessOrEqual, end, length),
        ];
        self.expect(&predicates)
    }

    fn copy_array(&mut self, args: &[Value]) {
        if self.copy_known_array(args).is_none() {
            self.throwing(helpers::copy_array(), Kind::Int, args);
        }
    }

    fn copy_known_array(&mut self, args: &[Value]) -> Option<()> {
        let &[source, from, target, to, count] = args else { return None };
        let known = [source, target].map(|array| self.exact_class(array));
        // A primitive array is only ever copied to or from its like, so one class tells the other.
        let tells_other = |class: &&'static Class| class.element().is_some_and(Class::is_primitive);
        let class =
            known[0].filter(|_| known[0] == known[1]).or_else(|| known.into_iter().flatten().find(tells_other))?;
        let elements = class.elements()?;
        self.expect_objects(&[source, target])?;
        let are_alike = [source, target].map(|array| self.has_class(array, class));
        self.expect(&are_alike)?;
        self.expect_range(source, from, count)?;
        self.expect_range(target, to, count)?;
        self.copy_elements(elements, [source, from, target, to, count]);
        Some(())
    }

    /// An array of a known class is copied without the runtime, which would end all knowledge of memory.
    fn clone_object(&mut self, original: Value) -> Value {
        let Some((class, elements)) = self.exact_class(original).and_then(|class| Some((class, class.elements()?)))
        else {
            return self.throwing(helpers::clone(), Kind::Ref, &[original]);
        };
        let (length, start) = (self.length(original), self.cursor().int(0));
        let copy = self.throwing(Op::NewArray(class), Kind::Ref, &[length]);
        self.copy_elements(elements, [original, start, copy, start, length]);
        copy
    }

    /// Takes the arguments of `System.arraycopy`, once they are checked.
    fn copy_elements(
        &mut self,
        (variable, layout): (&Variable, ArrayLayout),
        [source, from, target, to, count]: [Value; 5],
    ) {
        let (Terms { scale, displacement }, mut cursor) = (layout.offset_terms(), self.cursor());
        let [from, to, bytes] = [from, to, count].map(|elements| cursor.scale(elements, scale));
        let [from, to] = [from, to].map(|offset| cursor.with_constant(BinaryOp::Add, offset, displacement.into()));
        self.effect(helpers::copy_elements(variable.storage.form()), Kind::Int, &[source, from, target, to, bytes]);
    }
}
